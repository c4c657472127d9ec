//! The `undangle` command. It only wires the libraries to a terminal.

mod arguments;
mod console;
mod inspect;
mod pace;
mod run;
mod summary;
mod watch;

use std::process::ExitCode;

use clap::Parser;

use arguments::{Arguments, Command};

fn main() -> ExitCode {
    match Arguments::parse().command {
        Command::Run(arguments) => run::run(&arguments),
        Command::Inspect(arguments) => inspect::inspect(&arguments),
    }
}
