//! Finds the places worth a closer look, by the first three bytes of what is sought.
//!
//! An automaton would take longer to build than a small review takes to scan, and would keep copies of the known
//! values that nothing can zeroize.

const SLOT_BITS: u32 = 15;

pub struct Anchors<T> {
    /// Whether any anchor hashes to this slot. Small enough to stay in the first-level cache.
    slots: Box<[bool; 1 << SLOT_BITS]>,
    /// Sorted by slot.
    targets: Vec<(usize, T)>,
}

impl<T: Copy> Anchors<T> {
    /// Every literal has three bytes or more.
    pub fn new<'a>(literals: impl Iterator<Item = (&'a [u8], T)>) -> Self {
        let mut targets: Vec<_> = literals
            .map(|(text, target)| (slot([text[0], text[1], text[2], 0]), target))
            .collect();
        targets.sort_by_key(|&(slot, _)| slot);
        let mut slots = Box::new([false; 1 << SLOT_BITS]);
        for &(slot, _) in &targets {
            slots[slot] = true;
        }
        Self { slots, targets }
    }

    /// Calls `visit`, left to right, wherever a literal may start. It must check that the literal is really there.
    pub fn scan(&self, bytes: &[u8], mut visit: impl FnMut(usize, T)) {
        let mut at = 0;
        // One branch for eight places: nearly all of them hold nothing.
        while let Some(block) = bytes[at..].first_chunk::<11>() {
            let slot_at = |i: usize| slot([block[i], block[i + 1], block[i + 2], block[i + 3]]);
            if (0..8).fold(false, |any, i| any | self.slots[slot_at(i)]) {
                (0..8).for_each(|i| self.visit_slot(slot_at(i), at + i, &mut visit));
            }
            at += 8;
        }
        for (i, three) in bytes[at..].windows(3).enumerate() {
            self.visit_slot(slot([three[0], three[1], three[2], 0]), at + i, &mut visit);
        }
    }

    fn visit_slot(&self, slot: usize, at: usize, visit: &mut impl FnMut(usize, T)) {
        if self.slots[slot] {
            let first = self.targets.partition_point(|&(other, _)| other < slot);
            for &(_, target) in self.targets[first..]
                .iter()
                .take_while(|&&(other, _)| other == slot)
            {
                visit(at, target);
            }
        }
    }
}

/// Hashes the first three bytes. Four are cheaper to load, and the multiplier's zero low byte drops the last.
fn slot(bytes: [u8; 4]) -> usize {
    (u32::from_le_bytes(bytes).wrapping_mul(0x9E37_7900) >> (32 - SLOT_BITS)) as usize
}
