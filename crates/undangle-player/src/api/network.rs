//! What `network.lua` calls.

use undangle::{Entity, Error, Result, World};
use undangle_lua::Scripts;

use crate::network::{Declaration, Keys, NetworkState, Role};

pub(super) fn install(scripts: &Scripts) -> Result<()> {
    scripts.add_function("undangle.native.replicate", |world, (protocol,)| {
        declare(world, Declaration::Replication(Box::new(protocol)))
    })?;
    scripts.add_function("undangle.native.rollback", |world, (first, second)| {
        declare(world, Declaration::Rollback(Keys::new(first, second)?))
    })?;
    scripts.add_function("undangle.native.role", |world, ()| Ok(state(world)?.role.name()))?;
    scripts.add_function("undangle.native.client", |world, ()| Ok(state(world)?.client))?;
    scripts.add_function("undangle.native.player", |world, ()| player(world))?;
    scripts.add_function("undangle.native.statistics", |world, (client,): (Option<Entity>,)| {
        let state = state(world)?;
        Ok(client.or(state.client).and_then(|client| state.statistics.get(client).copied()))
    })?;
    scripts.add_function("undangle.native.disconnect", |world, (client, reason)| {
        disconnect(world, client, reason)
    })?;
    install_prediction(scripts)
}

#[cfg(feature = "network")]
fn install_prediction(scripts: &Scripts) -> Result<()> {
    scripts.add_function("undangle.native.spawn_predicted", |world, (kind,): (String,)| {
        undangle_net::spawn_predicted(world, &kind)
    })?;
    scripts.add_function("undangle.native.is_replaying", |world, ()| {
        Ok(undangle_net::is_replaying(world))
    })
}

#[cfg(not(feature = "network"))]
fn install_prediction(scripts: &Scripts) -> Result<()> {
    scripts.add_function("undangle.native.spawn_predicted", |_, (_,): (String,)| {
        Err::<Entity, _>(Error::invalid("this player has no network"))
    })?;
    scripts.add_function("undangle.native.is_replaying", |_, ()| Ok(false))
}

fn state(world: &World) -> Result<&NetworkState> {
    world.resource()
}

fn declare(world: &mut World, declaration: Declaration) -> Result<()> {
    if world.running_code().is_none() {
        return Err(Error::invalid("only the top level can say what crosses the network"));
    }
    world.resource_mut::<NetworkState>().map(|state| state.declaration = Some(declaration))
}

fn player(world: &World) -> Result<Option<usize>> {
    if !world.is_frozen() {
        return Err(Error::invalid(
            "only undangle.draw may ask, since both peers must play the same game",
        ));
    }
    Ok(match state(world)?.role {
        Role::Peer(player) => Some(player + 1),
        _ => None,
    })
}

fn disconnect(world: &mut World, client: Option<Entity>, reason: Option<String>) -> Result<()> {
    if world.is_frozen() {
        return Ok(());
    }
    let state = world.resource_mut::<NetworkState>()?;
    let client = match state.role {
        Role::Server => client.ok_or_else(|| Error::invalid("a server must name the client"))?,
        Role::Client => state.client.ok_or_else(|| Error::invalid("this client has not joined"))?,
        _ => return Err(Error::invalid("this game is neither a server nor a client")),
    };
    let reason = reason.unwrap_or_else(|| "the game has disconnected it".to_owned());
    state.leaving.insert(client, reason);
    Ok(())
}
