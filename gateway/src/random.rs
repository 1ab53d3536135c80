//! Nonces and ids, from the kernel.

use extrev_policy::fence::Nonce;
use rand::TryRng;
use rand::rngs::SysRng;

fn bytes<const N: usize>() -> [u8; N] {
    let mut bytes = [0; N];
    SysRng.try_fill_bytes(&mut bytes).expect("getrandom does not fail on a kernel that has Landlock");
    bytes
}

pub fn nonce() -> Nonce {
    bytes().into()
}

/// `N` random bytes as hex.
pub fn hex<const N: usize>() -> String {
    hex::encode(bytes::<N>())
}
