//! SHA-256, as lower-case hex, and git's ids.

use sha1::Sha1;
use sha2::{Digest, Sha256};

pub fn of(bytes: impl AsRef<[u8]>) -> String {
    hex::encode(raw(bytes))
}

pub fn raw(bytes: impl AsRef<[u8]>) -> [u8; 32] {
    Sha256::digest(bytes).into()
}

/// Hashes a list so that moving bytes from one part to the next changes the result.
pub fn of_parts(parts: impl IntoIterator<Item = impl AsRef<[u8]>>) -> String {
    let mut hasher = Sha256::new();
    for part in parts {
        hasher.update((part.as_ref().len() as u64).to_le_bytes());
        hasher.update(part);
    }
    hex::encode(hasher.finalize())
}

/// Whether git would store these bytes under `id`. git refuses both halves of a crafted SHA-1 collision.
pub fn is_git_blob(id: &str, bytes: &[u8]) -> bool {
    fn id_by<D: Digest>(bytes: &[u8]) -> String {
        hex::encode(
            D::new_with_prefix(format!("blob {}\0", bytes.len()))
                .chain_update(bytes)
                .finalize(),
        )
    }
    id == if id.len() == 40 {
        id_by::<Sha1>(bytes)
    } else {
        id_by::<Sha256>(bytes)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_blob_is_known_by_its_id_in_either_object_format() {
        let sha1 = "ce013625030ba8dba906f756967f9e9ca394464a";
        let sha256 = "2cf8d83d9ee29543b34a87727421fdecb7e3f3a183d337639025de576db9ebb4";
        for id in [sha1, sha256] {
            assert!(is_git_blob(id, b"hello\n") && !is_git_blob(id, b"hello\r\n"));
        }
    }
}
