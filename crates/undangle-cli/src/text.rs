//! Wording that several commands share.

/// Writes a count with its noun, as in "1 tick" or "2 ticks".
pub(crate) fn counted(count: u64, one: &str, many: &str) -> String {
    format!("{count} {}", if count == 1 { one } else { many })
}
