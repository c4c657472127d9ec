//! Printing one row, as JSON or as a line of a Markdown table.

use std::fmt;

use crate::harness::{Figure, Role};

pub const HEADING: &str = "\
| Row                  | Size | Speed-up | Target | undangle | Others |
|----------------------|-----:|---------:|-------:|---------:|---|";

pub struct Outcome {
    pub row: &'static str,
    pub n: usize,
    pub target: Option<f64>,
    pub figures: Vec<Figure>,
}

impl Outcome {
    fn best(&self, role: Role) -> Option<&Figure> {
        let of_role = self.figures.iter().filter(|figure| figure.role == role);
        of_role.min_by(|a, b| a.cost.total_cmp(&b.cost))
    }

    fn ours(&self) -> &Figure {
        self.best(Role::Ours).expect("undangle is in every row")
    }

    /// There is none for a row whose peer is another release, which cannot be in this process.
    pub fn speedup(&self) -> Option<f64> {
        Some(self.best(Role::Peer)?.cost / self.ours().cost)
    }

    pub fn is_short(&self) -> bool {
        self.target.zip(self.speedup()).is_some_and(|(target, speedup)| rounded(speedup) < target)
    }

    pub fn json(&self) -> serde_json::Value {
        let (ours, peer) = (self.ours(), self.best(Role::Peer));
        serde_json::json!({
            "row": self.row,
            "n": self.n,
            "ours": rounded(ours.cost),
            "peer": peer.map(|it| it.name),
            "theirs": peer.map(|it| rounded(it.cost)),
            "speedup": self.speedup().map(rounded),
        })
    }
}

/// Contenders that are shown only for reference are in brackets.
impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (ours, mark) = (self.ours(), if self.is_short() { "▾ " } else { "" });
        let others = self.figures.iter().filter_map(|Figure { name, role, cost, .. }| match role {
            Role::Ours => None,
            Role::Peer => Some(format!("{name} {}", three_digits(*cost))),
            Role::Reference => Some(format!("({name} {})", three_digits(*cost))),
        });
        write!(
            f,
            "| {:<20} | {:>4} | {:>8} | {:>6} | {:>8} | {}{} |",
            format!("`{}`", self.row),
            short_count(self.n),
            self.speedup().map(|speedup| format!("{mark}{speedup:.2}")).unwrap_or_default(),
            self.target.map(|target| target.to_string()).unwrap_or_default(),
            three_digits(ours.cost),
            others.collect::<Vec<_>>().join(", "),
            ours.garbage.map(|bytes| format!("; {bytes:.0} B of garbage")).unwrap_or_default(),
        )
    }
}

fn rounded(number: f64) -> f64 {
    (number * 100.0).round() / 100.0
}

pub fn three_digits(number: f64) -> String {
    let decimals = [10.0, 100.0].iter().filter(|&&bound| number < bound).count();
    format!("{number:.decimals$}")
}

pub fn short_count(count: usize) -> String {
    match count {
        _ if count.is_multiple_of(1_000_000) => format!("{}M", count / 1_000_000),
        _ if count.is_multiple_of(1000) => format!("{}k", count / 1000),
        _ => count.to_string(),
    }
}
