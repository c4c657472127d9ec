//! A hunt, watched over UDP. The client holds a reference to the wolf's prey, and prints what becomes
//! of it: unloaded while the deer hides, alive once it is flushed out, and dead after the kill.
//!
//! ```text
//! cargo run -p undangle-net --example replication                      both sides, on loopback
//! cargo run -p undangle-net --example replication serve [ADDRESS]
//! cargo run -p undangle-net --example replication join [ADDRESS]
//! ```

use std::net::SocketAddr;
use std::process::ExitCode;
use std::thread;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use undangle::prelude::*;
use undangle::{EntityState, Error, Result};
use undangle_net::{
    Client, ClientJoined, Concealed, Protocol, Replicated, Server, UdpClient, UdpServer,
};

const TICK: Duration = Duration::from_millis(16);
const DEFAULT_ADDRESS: &str = "127.0.0.1:5150";

#[derive(Reflect, Serialize, Deserialize)]
struct Hunts(Entity);

/// From a client, which can name only what it sees.
#[derive(Serialize, Deserialize, Event)]
struct Pounce(Entity);

fn protocol() -> Protocol {
    Protocol::new("hunt").component("Hunts").typed_client_event::<Pounce>()
}

/// Each client is a wolf, and gets a deer of its own.
fn define_rules(world: &mut World) {
    world.on_any(|world, wolf, _: &ClientJoined| {
        let deer = world.spawn((Replicated, Concealed));
        world.set_name(deer, "deer")?;
        world.set_parent(deer, wolf)?;
        world.after(deer, 0.5, move |world| world.remove_one::<Concealed>(deer).map(drop))?;
        world.insert_one(wolf, Hunts(deer))
    });
    world.on_any(|world, wolf, &Pounce(prey): &Pounce| {
        let is_fair = world.get::<Hunts>(wolf)?.0 == prey && world.is_alive(prey);
        if is_fair { world.despawn(prey) } else { Ok(()) }
    });
}

fn serve(mut socket: UdpServer, is_over: impl Fn() -> bool) -> Result<()> {
    let mut world = World::with_seed(1);
    define_rules(&mut world);
    let mut server = Server::new(&mut world, &protocol())?;
    println!("server: listening on {}", socket.address());
    while !is_over() {
        world.step(TICK.as_secs_f64())?;
        socket.update(&mut server, &mut world)?;
        thread::sleep(TICK);
    }
    Ok(())
}

fn join(address: SocketAddr) -> Result<()> {
    let mut world = World::new();
    let mut client = Client::new(&mut world, &protocol())?;
    let mut socket = UdpClient::connect(address, &protocol())?;
    let mut last_state = None;
    loop {
        thread::sleep(TICK);
        socket.update(&mut client, &mut world)?;
        let Some(wolf) = client.entity() else { continue };
        let Hunts(prey) = *world.get(wolf)?;
        let state = world.state(prey);
        if last_state.replace(state) == Some(state) {
            continue;
        }
        println!("client: the prey, {}, is {state:?}", world.describe(prey));
        match state {
            EntityState::Unloaded => {}
            EntityState::Alive => world.emit(Scope::World, Pounce(prey))?,
            EntityState::Dead => return Ok(()),
        }
    }
}

fn run_both() -> Result<()> {
    let socket = UdpServer::bind(parse("127.0.0.1:0")?, &protocol())?;
    let address = socket.address();
    let client = thread::spawn(move || join(address));
    serve(socket, || client.is_finished())?;
    client.join().map_err(|_| Error::other("the client has panicked"))?
}

fn parse(address: &str) -> Result<SocketAddr> {
    address.parse().map_err(|_| Error::other(format!("{address:?} is not like {DEFAULT_ADDRESS}")))
}

fn run(side: Option<&str>, address: &str) -> Result<()> {
    match side {
        None => run_both(),
        Some("serve") => serve(UdpServer::bind(parse(address)?, &protocol())?, || false),
        Some("join") => join(parse(address)?),
        Some(other) => Err(Error::unknown_name("side", other, ["serve", "join"])),
    }
}

fn main() -> ExitCode {
    let mut arguments = std::env::args().skip(1);
    let (side, address) = (arguments.next(), arguments.next());
    let outcome = run(side.as_deref(), address.as_deref().unwrap_or(DEFAULT_ADDRESS));
    outcome
        .inspect_err(|it| eprintln!("error: {it}"))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
