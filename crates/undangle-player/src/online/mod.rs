//! Playing a game with others.

mod invitation;
mod replication;
mod rollback;

use std::net::SocketAddr;

use undangle::{Error, Result, Rng, World};
use undangle_lua::Scripts;
use undangle_net::ServerKey;

use self::invitation::Code;
pub use self::invitation::{DEFAULT_PORT, Invitation};
use self::replication::{ClientLink, ServerLink};
use self::rollback::PeerLink;
use crate::Input;
use crate::network::{Declaration, NetworkState, Role};

/// How a game is to be played with others; see [`Game::go_online`](crate::Game::go_online).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Online {
    /// As the server of a game whose scripts call `undangle.network.replicate`, on this address.
    Serve(SocketAddr),
    /// As the first player of a game whose scripts call `undangle.network.rollback`, on this address.
    Host(SocketAddr),
    /// As a client of that server, or as the second player.
    Join(Invitation),
}

/// What a link needs of its game, beside the world.
#[derive(Clone, Copy)]
pub(crate) struct Rules<'a> {
    /// Runs one tick with some input.
    pub(crate) tick: &'a dyn Fn(&mut World, &Input) -> Result<()>,
    pub(crate) scripts: &'a Scripts,
}

/// The connections of a game that is online.
pub(crate) trait Link {
    /// Does what one tick's time calls for, which may be to run none or several.
    fn step(&mut self, world: &mut World, input: &Input, rules: Rules<'_>) -> Result<()>;

    /// Whether the game stands still until the other side is there.
    fn is_waiting(&self) -> bool {
        false
    }
}

/// A game's part in a network, from before its scripts are loaded.
pub(crate) struct Connection {
    role: Role,
    /// The address that this side listens on or joins, and the code as far as that is known.
    pub(crate) invitation: Invitation,
    /// There is none until the scripts have said what crosses.
    pub(crate) link: Option<Box<dyn Link>>,
}

impl Connection {
    /// Tells a new world its role. The two of a match get the same ids and random numbers.
    pub(crate) fn new(world: &mut World, online: Online) -> Result<Self> {
        let (role, invitation) = match online {
            Online::Serve(address) => (Role::Server, Invitation { address, code: None }),
            Online::Host(address) => (
                Role::Peer(0),
                Invitation { address, code: Some(Code::Match(ServerKey::random())) },
            ),
            Online::Join(it @ Invitation { code: Some(Code::Match(_)), .. }) => (Role::Peer(1), it),
            Online::Join(invitation) => (Role::Client, invitation),
        };
        if let Some(Code::Match(key)) = &invitation.code {
            let digits = key.fingerprint().to_string().into_bytes().into_iter();
            world.make_repeatable();
            *world.rng() =
                Rng::new(digits.fold(0, |seed, digit| Rng::new(seed).bits() ^ u64::from(digit)));
        }
        world.resource_mut::<NetworkState>()?.role = role;
        Ok(Self { role, invitation, link: None })
    }

    /// Opens the socket, by what the scripts have declared.
    pub(crate) fn open(&mut self, world: &mut World, dt: f64) -> Result<()> {
        let declaration = world.resource::<NetworkState>()?.declaration.clone();
        let invitation = &mut self.invitation;
        self.link = Some(match (declaration, self.role, invitation.code.clone()) {
            (Some(Declaration::Replication(listing)), Role::Server, _) => {
                Box::new(ServerLink::open(world, &listing, dt, invitation)?)
            }
            (Some(Declaration::Replication(listing)), Role::Client, _) => {
                Box::new(ClientLink::open(world, &listing, dt, invitation)?)
            }
            (Some(Declaration::Rollback(keys)), Role::Peer(player), Some(Code::Match(key))) => {
                Box::new(PeerLink::open(world, keys, player, dt, &key, &mut invitation.address)?)
            }
            (declaration, ..) => return Err(Error::invalid(mismatch(declaration.as_ref()))),
        });
        Ok(())
    }
}

/// Says what a game is for, to one who has tried something else.
fn mismatch(declaration: Option<&Declaration>) -> &'static str {
    match declaration {
        None => {
            "this game cannot go online: its top level calls neither undangle.network.replicate nor \
             undangle.network.rollback"
        }
        Some(Declaration::Replication(_)) => {
            "this game has a server: start that by `undangle serve`, and join what it prints"
        }
        Some(Declaration::Rollback(_)) => {
            "this game is for two peers: one plays it with --host, and the other joins all that this prints, \
             with the code"
        }
    }
}
