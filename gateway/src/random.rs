//! Nonces and ids, from the kernel.

use extrev_policy::fence::Nonce;
use rand::TryRng;
use rand::rngs::SysRng;

fn bytes<const N: usize>() -> [u8; N] {
    let mut bytes = [0; N];
    SysRng
        .try_fill_bytes(&mut bytes)
        .expect("getrandom does not fail on a kernel that has Landlock");
    bytes
}

pub fn nonce() -> Nonce {
    bytes().into()
}

/// `N` random bytes as hex.
pub fn hex<const N: usize>() -> String {
    hex::encode(bytes::<N>())
}

/// A version 4 UUID, which is what the CLIs name a conversation by.
pub fn uuid() -> String {
    let digits = hex::<15>();
    format!(
        "{}-{}-4{}-8{}-{}",
        &digits[..8],
        &digits[8..12],
        &digits[12..15],
        &digits[15..18],
        &digits[18..]
    )
}
