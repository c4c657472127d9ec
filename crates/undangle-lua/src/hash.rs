//! Hashes that saves hold, and that are therefore the same on every platform and in every release.

use twox_hash::XxHash3_64;

/// Continues a hash with some bytes. A hash begins as 0.
pub(crate) fn of_bytes(hash: u64, bytes: &[u8]) -> u64 {
    XxHash3_64::oneshot_with_seed(hash, bytes)
}

/// Continues a hash with a number, such as another hash.
pub(crate) fn of_number(hash: u64, number: u64) -> u64 {
    of_bytes(hash, &number.to_le_bytes())
}
