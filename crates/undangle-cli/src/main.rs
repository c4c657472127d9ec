//! The `undangle` command. It only wires the libraries to a terminal.

mod arguments;
mod console;
mod game;
mod inspect;
mod new;
mod pace;
mod run;
mod summary;
mod types;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::Parser;

use arguments::{Arguments, Command};

fn main() -> ExitCode {
    match Arguments::parse().command {
        Command::Run(arguments) => run::run(&arguments),
        Command::Inspect(arguments) => inspect::inspect(&arguments),
        Command::Types(arguments) => conclude(types::types(&arguments)),
        Command::New { dir } => conclude(new::new(&dir)),
    }
}

/// Says what has been done, or why not.
fn conclude(outcome: undangle::Result<String>) -> ExitCode {
    let (message, code) = match outcome {
        Ok(done) => (done, ExitCode::SUCCESS),
        Err(error) => (format!("error: {error}"), ExitCode::FAILURE),
    };
    // With stderr gone there is nobody left to tell.
    _ = writeln!(io::stderr(), "{message}");
    code
}
