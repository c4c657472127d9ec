//! undangle beside its peers, in one process. `docs/performance.md` gives the method.

mod arena;
mod chart;
mod components;
mod ecs;
mod growth;
mod guards;
mod harness;
mod heap;
mod output;
mod player;
mod replication;
mod rows;

use std::error::Error;
use std::fs;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;

use harness::Role;
use output::Outcome;

#[derive(Parser)]
struct Arguments {
    /// The rows to run; all of them if none is named
    #[arg(value_parser = rows::all().iter().map(|row| row.name).collect::<Vec<_>>())]
    rows: Vec<String>,

    /// Print one JSON object a line
    #[arg(long)]
    json: bool,

    /// Also draw the speed-ups into this SVG file
    #[arg(long, value_name = "FILE")]
    chart: Option<PathBuf>,

    /// Run everything once at a tiny size, only to compare checksums
    #[arg(long, conflicts_with_all = ["json", "chart"])]
    check: bool,

    /// Run at this size, in place of each row's own
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(100..))]
    size: Option<u32>,

    /// Run only undangle's side of each row, for a profiler
    #[arg(long, conflicts_with_all = ["json", "chart"])]
    alone: bool,

    /// In place of the rows, show how undangle's own costs grow with the world
    #[arg(long, exclusive = true)]
    growth: bool,

    /// In place of the rows, show what a tick of replication costs
    #[arg(long, exclusive = true)]
    replication: bool,

    /// In place of the rows, show what the limits on scripts cost
    #[arg(long, exclusive = true)]
    guards: bool,

    /// In place of the rows, show what a frame of the player costs
    #[arg(long, exclusive = true)]
    player: bool,

    /// In place of the rows, time the ticks of the arena with so many soldiers a side
    #[arg(long, value_name = "SOLDIERS", exclusive = true)]
    arena: Option<usize>,
}

/// The size of everything under `--check`.
const TINY: usize = 300;

fn main() -> ExitCode {
    heap::keep_freed_memory();
    let outcome = match Arguments::parse() {
        Arguments { growth: true, .. } => growth::table(100_000).map(|table| print!("{table}")),
        Arguments { replication: true, .. } => replication::table(100_000).map(|it| print!("{it}")),
        Arguments { guards: true, .. } => guards::table(10_000).map(|table| print!("{table}")),
        Arguments { player: true, .. } => {
            player::table(&[100, 1000, 10_000]).map(|it| print!("{it}"))
        }
        Arguments { arena: Some(soldiers), .. } => arena::play(soldiers).map(|it| println!("{it}")),
        arguments => run_rows(&arguments),
    };
    outcome
        .inspect_err(|error| eprintln!("{error}"))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn run_rows(arguments: &Arguments) -> Result<(), Box<dyn Error>> {
    let is_chosen =
        |name| arguments.rows.is_empty() || arguments.rows.iter().any(|row| row == name);
    let size = arguments.size.map(|size| size as usize).or(arguments.check.then_some(TINY));
    if !(arguments.json || arguments.check || arguments.alone) {
        println!("{}", output::HEADING);
    }
    let mut outcomes = Vec::new();
    for row in rows::all().iter().filter(|row| is_chosen(row.name)) {
        for (n, target) in size.map_or(row.targets.clone(), |size| vec![(size, None)]) {
            let mut contenders = (row.contenders)(n);
            contenders.retain(|contender| !arguments.alone || contender.role == Role::Ours);
            let figures = harness::measure(contenders, n, arguments.check)
                .map_err(|disagreement| format!("{} at {n}: {disagreement}", row.name))?;
            let outcome = Outcome { row: row.name, n, target, figures };
            match (arguments.check, arguments.json) {
                (true, _) => println!("{}: checksums agree", row.name),
                _ if arguments.alone => {
                    println!("{} at {n}: {:.2}", row.name, outcome.figures[0].cost)
                }
                (_, true) => println!("{}", outcome.json()),
                _ => println!("{outcome}"),
            }
            outcomes.push(outcome);
        }
    }
    if arguments.check && arguments.rows.is_empty() {
        growth::table(TINY)?;
        replication::table(TINY)?;
        guards::table(TINY)?;
        player::table(&[TINY / 10])?;
        arena::play(TINY / 10)?;
    }
    if let Some(path) = &arguments.chart {
        fs::write(path, chart::draw(&outcomes))
            .map_err(|error| format!("{}: {error}", path.display()))?;
    }
    Ok(())
}
