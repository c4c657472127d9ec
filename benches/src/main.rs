//! undangle beside its peers, in one process. `docs/performance.md` gives the method.

mod components;
mod ecs;
mod harness;
mod heap;
mod output;
mod rows;

use std::process::ExitCode;

use clap::Parser;

#[derive(Parser)]
struct Arguments {
    /// The rows to run; all of them if none is named
    #[arg(value_parser = rows::all().iter().map(|row| row.name).collect::<Vec<_>>())]
    rows: Vec<String>,

    /// Print one JSON object a line
    #[arg(long)]
    json: bool,

    /// Run each row once at a tiny size, only to compare checksums
    #[arg(long)]
    check: bool,

    /// Run at this size, in place of each row's own
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(100..))]
    size: Option<u32>,
}

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    let is_chosen =
        |name| arguments.rows.is_empty() || arguments.rows.iter().any(|row| row == name);
    let size = arguments.size.or(arguments.check.then_some(300)).map(|size| vec![size as usize]);
    for row in rows::all().iter().filter(|row| is_chosen(row.name)) {
        for &n in size.as_deref().unwrap_or(row.sizes) {
            match harness::measure((row.contenders)(n), n, arguments.check) {
                Err(disagreement) => {
                    eprintln!("{} at {n}: {disagreement}", row.name);
                    return ExitCode::FAILURE;
                }
                Ok(_) if arguments.check => println!("{}: checksums agree", row.name),
                Ok(figures) if arguments.json => {
                    println!("{}", output::json(row.name, n, &figures))
                }
                Ok(figures) => println!("{}", output::line(row.name, n, &figures)),
            }
        }
    }
    ExitCode::SUCCESS
}
