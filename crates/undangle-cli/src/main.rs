//! The `undangle` command. It only wires the libraries to a terminal.

mod arguments;
mod console;
mod game;
mod inspect;
mod new;
mod pacer;
mod run;
mod summary;
mod text;
mod twin;
mod types;

use std::process::ExitCode;

use clap::Parser;

use arguments::{Arguments, Command};
use console::eprint_line;

fn main() -> ExitCode {
    let outcome = match Arguments::parse().command {
        Command::Run(arguments) => return run::run(&arguments),
        Command::Inspect(arguments) => inspect::inspect(&arguments),
        Command::Types(arguments) => types::types(&arguments).map(eprint_line),
        Command::New { dir } => new::new(&dir).map(eprint_line),
    };
    let Err(error) = outcome else { return ExitCode::SUCCESS };
    eprint_line(format_args!("error: {error}"));
    ExitCode::FAILURE
}
