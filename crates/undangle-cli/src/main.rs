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
use undangle_player::Online;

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
        return match packed.arguments() {
            Ok(arguments) => play::play(&arguments),
            Err(usage) => {
                // Exiting would leave its unpacked files behind.
                drop(packed);
                usage.exit()
            }
        };
    }
    let outcome = match Arguments::parse().command {
        Command::Run { run, others } => return run::run(&run, others.online()),
        Command::Serve { run, listen } => return run::run(&run, Some(Online::Serve(listen))),
        Command::Play(mut arguments) => {
            // An edit on one side only would set the two apart.
            arguments.run.watch |= arguments.others.online().is_none();
            return play::play(&arguments);
        }
        Command::Pack(arguments) => pack::pack(&arguments).map(eprint_line),
        Command::Inspect(arguments) => inspect::inspect(&arguments),
        Command::Types(arguments) => types::types(&arguments).map(eprint_line),
        Command::New { dir } => new::new(&dir).map(eprint_line),
    };
    outcome.map(|()| ExitCode::SUCCESS)
}
