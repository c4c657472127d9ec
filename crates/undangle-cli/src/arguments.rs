//! The command line. clap ends the process with code 2 on bad usage.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, Parser, Subcommand};
use undangle_player::{DEFAULT_PORT, Invitation, Online};

/// An entity runtime for games, whose references never dangle.
#[derive(Parser)]
#[command(name = "undangle", version)]
pub(crate) struct Arguments {
    #[command(subcommand)]
    pub(crate) command: Command,
}

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Run a Lua game with no window, as fast as it goes, until it quits or has nothing left to do
    Run {
        #[command(flatten)]
        run: RunArguments,
        #[command(flatten)]
        others: JoinArguments,
    },
    /// Play a Lua game in a window. F5 saves, F9 loads, F8 rewinds, and edits take effect at once
    Play(PlayArguments),
    /// Run a Lua game as a server, in real time, for players to join
    Serve {
        #[command(flatten)]
        run: RunArguments,

        /// Where to listen: a port on this machine only, or an address such as 0.0.0.0 for all networks
        #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1", value_parser = own_address)]
        listen: SocketAddr,
    },
    /// Make one executable of a game, or a web page
    Pack(PackArguments),
    /// Say what a save or a map holds, and which of its references are broken
    Inspect(InspectArguments),
    /// Write undangle.d.lua, which tells an editor about the API and a game's components
    Types(TypesArguments),
    /// Make a small working game, with types and settings for an editor
    New {
        /// Its folder, which is made if need be. No file is overwritten
        dir: PathBuf,
    },
}

#[derive(Parser)]
#[command(allow_negative_numbers = true)]
pub(crate) struct PlayArguments {
    #[command(flatten)]
    pub(crate) run: RunArguments,

    #[command(flatten)]
    pub(crate) others: JoinArguments,

    /// The memory in which the game's past is kept for rewinding
    #[arg(long, value_name = "MIB", default_value_t = 64)]
    pub(crate) rewind: usize,
}

#[derive(Args)]
#[group(multiple = false, conflicts_with_all = ["load", "seed"])]
pub(crate) struct JoinArguments {
    /// Join a server or a match: its address, or all that it has printed
    #[arg(long, value_name = "ADDRESS")]
    join: Option<Invitation>,

    /// Wait for a second player: on a port of this machine only, or an address such as 0.0.0.0 for all
    /// networks [default: 127.0.0.1]
    #[arg(long, value_name = "ADDRESS", num_args = 0..=1, default_missing_value = "127.0.0.1", value_parser = own_address)]
    host: Option<SocketAddr>,
}

impl JoinArguments {
    pub(crate) fn online(&self) -> Option<Online> {
        self.join.clone().map(Online::Join).or(self.host.map(Online::Host))
    }
}

#[derive(Args)]
pub(crate) struct PackArguments {
    /// A folder with main.lua. All of it is packed but its saves and its hidden files
    pub(crate) path: PathBuf,

    /// The file to write, or with --web the folder [default: in dist]
    #[arg(short, long, value_name = "PATH")]
    pub(crate) output: Option<PathBuf>,

    /// Make a web page. It needs cargo, Rust's target wasm32-unknown-emscripten, and Emscripten
    #[arg(long)]
    pub(crate) web: bool,
}

#[derive(Args)]
pub(crate) struct TypesArguments {
    /// A script, or a folder with main.lua. Its top level is run
    pub(crate) path: PathBuf,

    /// Arguments for the script, which finds them in `arg`
    #[arg(last = true, value_name = "ARGS")]
    pub(crate) script_arguments: Vec<String>,
}

#[derive(Args)]
pub(crate) struct InspectArguments {
    /// A save, a prefab, an LDtk project (.ldtk), or a Tiled map (.tmx, .tmj) or world (.world)
    pub(crate) file: PathBuf,

    /// Print the figures and the broken references as JSON
    #[arg(long)]
    pub(crate) json: bool,

    /// Print all of a save as JSON, in an order that diffs well
    #[arg(long, conflicts_with = "json")]
    pub(crate) dump: bool,
}

#[derive(Args)]
#[command(allow_negative_numbers = true)]
pub(crate) struct RunArguments {
    /// A script, or a folder with main.lua
    pub(crate) path: PathBuf,

    /// Stop after this many ticks
    #[arg(long, value_name = "N")]
    pub(crate) ticks: Option<u64>,

    /// The length of a tick, as a number or a fraction
    #[arg(long, value_name = "SECONDS", default_value = "1/60", value_parser = tick_length)]
    pub(crate) dt: f64,

    /// Make a new game repeatable, with this seed for its ids and for math.random
    #[arg(long, value_name = "N")]
    pub(crate) seed: Option<u64>,

    /// Restore this save in place of starting a new game
    #[arg(long, value_name = "FILE")]
    pub(crate) load: Option<PathBuf>,

    /// Write a save when the game stops. Only another save is overwritten
    #[arg(long, value_name = "FILE")]
    pub(crate) save: Option<PathBuf>,

    /// Write a recording of the game when it stops. Only another recording is overwritten
    #[arg(long, value_name = "FILE", conflicts_with = "inspect")]
    pub(crate) record: Option<PathBuf>,

    /// Play a recording again, and check that the game goes as it did
    #[arg(long, value_name = "FILE", conflicts_with_all = ["load", "record", "saves", "dt", "script_arguments"])]
    pub(crate) replay: Option<PathBuf>,

    /// Draw a frame when the game stops, into this PNG file
    #[arg(long, value_name = "FILE")]
    pub(crate) screenshot: Option<PathBuf>,

    /// Print the game's checksum when it stops
    #[arg(long)]
    pub(crate) checksum: bool,

    /// The folder of world:save and world:restore [default: saves, in the game folder]
    #[arg(long, value_name = "DIR")]
    pub(crate) saves: Option<PathBuf>,

    /// Stop a call into a script that takes longer than this; 0 is no limit
    #[arg(long, value_name = "SECONDS", default_value = "10", value_parser = duration)]
    pub(crate) budget: Duration,

    /// The memory that scripts may use; 0 is no limit
    #[arg(long, value_name = "MIB", default_value_t = 1024)]
    pub(crate) memory: usize,

    /// Stop at the first error, where the game would otherwise go on
    #[arg(long)]
    pub(crate) strict: bool,

    /// Give the same ids in every run, and ignore math.randomseed() without a seed
    #[arg(long)]
    pub(crate) deterministic: bool,

    /// Save this often, run a twin from each save beside the game, and stop at the first difference
    /// [default: 60]
    #[arg(long, value_name = "TICKS", num_args = 0..=1, default_missing_value = "60", value_parser = period, conflicts_with = "inspect")]
    pub(crate) verify: Option<u64>,

    /// Run in real time, and reload the scripts, maps and assets whenever one is saved
    #[arg(long)]
    pub(crate) watch: bool,

    /// Run in real time, and serve a live page of the game on this machine [default: any free port]
    #[arg(long, value_name = "PORT", num_args = 0..=1, default_missing_value = "0", value_parser = port)]
    pub(crate) inspect: Option<u16>,

    /// Arguments for the script, which finds them in `arg`
    #[arg(last = true, value_name = "ARGS")]
    pub(crate) script_arguments: Vec<String>,
}

fn port(text: &str) -> Result<u16, &'static str> {
    text.parse().map_err(|_| "expected a port up to 65535; the game's PATH goes before --inspect")
}

/// Reads a port, an IP address or both. What is left out is loopback, or the usual port.
fn own_address(text: &str) -> Result<SocketAddr, &'static str> {
    let of_port = || text.parse().map(|port| (Ipv4Addr::LOCALHOST, port).into()).ok();
    let of_ip = || text.parse().map(|ip: IpAddr| (ip, DEFAULT_PORT).into()).ok();
    (text.parse().ok().or_else(of_port).or_else(of_ip))
        .ok_or("expected a port, an IP address, or both as in 0.0.0.0:5150")
}

fn period(text: &str) -> Result<u64, &'static str> {
    let ticks = text.parse().ok().filter(|&ticks| ticks > 0);
    ticks.ok_or("expected a number of ticks from 1; the game's PATH goes before --verify")
}

fn seconds(text: &str) -> Result<f64, String> {
    let number = |text: &str| text.trim().parse::<f64>();
    let parsed = match text.split_once('/') {
        Some((above, below)) => number(above).and_then(|above| Ok(above / number(below)?)),
        None => number(text),
    };
    parsed.map_err(|_| "expected seconds, such as 0.5 or 1/30".to_owned())
}

fn tick_length(text: &str) -> Result<f64, String> {
    Some(seconds(text)?)
        .filter(|dt| dt.is_finite() && *dt > 0.0)
        .ok_or_else(|| "a tick must be finite and longer than zero".to_owned())
}

fn duration(text: &str) -> Result<Duration, String> {
    Duration::try_from_secs_f64(seconds(text)?)
        .map_err(|_| "the time must be finite and not negative".to_owned())
}
