//! Printing one row.

use crate::harness::{Figure, Role};

fn ours_and_best(figures: &[Figure]) -> (&Figure, &Figure) {
    let best = |role| {
        let of_role = figures.iter().filter(|figure| figure.role == role);
        of_role.min_by(|a, b| a.cost.total_cmp(&b.cost)).expect("a row has both sides")
    };
    (best(Role::Ours), best(Role::Peer))
}

pub fn json(row: &str, n: usize, figures: &[Figure]) -> serde_json::Value {
    let (ours, peer) = ours_and_best(figures);
    let rounded = |number: f64| (number * 100.0).round() / 100.0;
    serde_json::json!({
        "row": row,
        "n": n,
        "ours": rounded(ours.cost),
        "peer": peer.name,
        "theirs": rounded(peer.cost),
        "speedup": rounded(peer.cost / ours.cost),
    })
}

/// Contenders that are shown only for reference are in brackets.
pub fn line(row: &str, n: usize, figures: &[Figure]) -> String {
    let (ours, peer) = ours_and_best(figures);
    let others = figures.iter().filter_map(|Figure { name, role, cost, .. }| match role {
        Role::Ours => None,
        Role::Peer => Some(format!("{name} {cost:.2}")),
        Role::Reference => Some(format!("[{name} {cost:.2}]")),
    });
    let garbage = ours.garbage.map(|bytes| format!("; {bytes:.2} B garbage")).unwrap_or_default();
    format!(
        "{row:<19} {n:>8}  {:>5.2}x  ours {:>7.2}  {}{garbage}",
        peer.cost / ours.cost,
        ours.cost,
        others.collect::<Vec<_>>().join(", "),
    )
}
