//! The `undangle` command. It only wires the libraries to a terminal.

mod arguments;
mod console;
mod game;
mod inspect;
mod new;
mod pacer;
mod pack;
mod play;
mod run;
mod runner;
mod summary;
mod text;
mod twin;
mod types;

use std::process::ExitCode;

use clap::Parser;
use undangle::Result;

use arguments::{Arguments, Command};
use console::eprint_line;

fn main() -> ExitCode {
    dispatch().unwrap_or_else(|error| {
        eprint_line(format_args!("error: {error}"));
        ExitCode::FAILURE
    })
}

fn dispatch() -> Result<ExitCode> {
    if let Some(packed) = pack::PackedGame::in_this_program()? {
        return play::play(&packed.arguments());
    }
    let outcome = match Arguments::parse().command {
        Command::Run(arguments) => return run::run(&arguments),
        Command::Play(mut arguments) => {
            arguments.run.watch = true;
            return play::play(&arguments);
        }
        Command::Pack(arguments) => pack::pack(&arguments).map(eprint_line),
        Command::Inspect(arguments) => inspect::inspect(&arguments),
        Command::Types(arguments) => types::types(&arguments).map(eprint_line),
        Command::New { dir } => new::new(&dir).map(eprint_line),
    };
    outcome.map(|()| ExitCode::SUCCESS)
}
