//! Joining, leaving and rejoining; restores and levels; a client's own changes.

use undangle::EntityState::{Alive, Dead, Unloaded};
use undangle::prelude::*;
use undangle::reflect::Value;
use undangle_net::{Client, ClientJoined, Concealed, RemoteClient, Replicated, Server};

use crate::game::*;

#[test]
fn both_sides_hear_of_a_join_and_the_client_has_caught_up_by_then() {
    let (mut game, seen) =
        (Game::with(new_world(1), limited(|it| it.bytes_per_tick = 64)), Log::new());
    (0..100).for_each(|label| _ = game.spawn(label));
    game.world.on_any(|world, client, _: &ClientJoined| world.insert_one(client, Label(100)));
    game.join();
    let log = seen.clone();
    game.view(0).on_any(move |world, own, _: &ClientJoined| {
        log.push((world.try_get::<Label>(own).copied(), labels(world).len()));
    });
    game.settle();
    assert_eq!(seen.take(), [(Some(Label(100)), 101)]);
}

#[test]
fn leaving_despawns_the_clients_entity_and_despawning_it_drops_the_client() {
    let mut game = Game::of(2);
    let (first, second) = (game.entity_of(0), game.entity_of(1));
    game.disconnect(0);
    assert_eq!(game.world.state(first), Dead);

    game.world.despawn(second).unwrap();
    assert_mentions(game.try_tick().unwrap_err(), "the game has despawned or unloaded its entity");
    game.players[1].is_stalled = true;
    (0..62).for_each(|_| _ = game.tick());
    assert!(game.server.clients().is_empty());
}

#[test]
fn handles_last_through_a_rejoin() {
    let mut game = Game::of(1);
    let [stays, dies] = [1, 2].map(|label| game.spawn(label));
    let hides = game.world.spawn_as("spy", (Replicated, Label(3))).unwrap();
    game.tick();
    let replicas = [1, 2, 3].map(|label| game.replica(0, label));

    game.disconnect(0);
    assert_eq!(replicas.map(|it| game.view(0).state(it)), [Unloaded; 3]);
    game.world.insert_one(stays, Label(11)).unwrap();
    game.world.despawn(dies).unwrap();
    game.world.insert_one(hides, Concealed).unwrap();
    game.tick();
    game.connect(0);
    game.tick();
    assert_eq!(game.replica(0, 11), replicas[0]);
    assert_eq!([1, 2].map(|it| game.view(0).state(replicas[it])), [Dead, Unloaded]);

    game.world.remove_one::<Concealed>(hides).unwrap();
    game.tick();
    assert_eq!(game.replica(0, 3), replicas[2]);
}

#[test]
fn another_servers_entities_are_strangers_but_for_chosen_ids() {
    let play = |game: &mut Game| {
        game.spawn(1);
        game.world.spawn_as("hero", (Replicated, Label(2))).unwrap();
        game.tick();
        [1, 2].map(|label| game.replica(0, label))
    };
    let mut game = Game::of(1);
    let before = play(&mut game);
    game.disconnect(0);

    let mut game = Game { players: game.players, ..Game::new() };
    game.connect(0);
    game.tick();
    let after = play(&mut game);
    assert_eq!(game.view(0).state(before[0]), Dead);
    assert_eq!(before[1], after[1]);
}

#[test]
fn a_restore_reaches_the_clients_and_reuses_no_handle() {
    let mut game = Game::of(1);
    let (kept, killed) = (game.spawn(1), game.spawn(2));
    game.world.insert_one(kept, Follows(killed, 2)).unwrap();
    let save = game.world.save().unwrap();
    let discarded = game.spawn(3);
    let uid = game.world.uid(discarded).unwrap();
    game.world.despawn(killed).unwrap();
    game.tick();
    let before = [1, 3].map(|label| game.replica(0, label));

    game.world.restore(&save).unwrap();
    let successor = game.spawn(4);
    assert_eq!(game.world.uid(successor).unwrap(), uid);
    game.tick();
    assert_eq!(labels(game.view(0)), [1, 2, 4]);
    assert_eq!(game.view(0).state(before[1]), Dead);
    let Follows(target, _) = *game.view(0).get(before[0]).unwrap();
    assert_eq!(target, game.replica(0, 2));
    assert_eq!(game.view(0).find(uid), Some(game.replica(0, 4)));
}

#[test]
fn a_restore_keeps_those_who_are_connected_and_no_others() {
    let mut game = Game::of(1);
    let save = game.world.save().unwrap();
    game.disconnect(0);
    game.join();
    game.tick();

    game.world.restore(&save).unwrap();
    game.world.queue_events::<ClientJoined>();
    game.view(1).queue_events::<ClientJoined>();
    game.settle();
    let entity = game.entity_of(1);
    let clients: Vec<_> = game.world.query::<Entity>().with::<RemoteClient>().into_iter().collect();
    assert_eq!(clients, [entity]);
    let joined = |world: &mut World| -> Vec<Scope> {
        world.drain_events::<ClientJoined>().unwrap().into_iter().map(|it| it.0).collect()
    };
    assert_eq!(joined(&mut game.world), [entity.into()]);
    let own = game.players[1].client.entity().unwrap();
    assert_eq!(joined(game.view(1)), [own.into()]);
}

#[test]
fn a_level_that_is_out_is_unloaded_on_clients() {
    let mut game = Game::of(1);
    let bat = game.spawn(1);
    game.world.set_level(bat, "cave").unwrap();
    game.tick();
    let replica = game.replica(0, 1);

    game.world.unload_level("cave").unwrap();
    game.tick();
    assert_eq!(game.view(0).state(replica), Unloaded);

    game.world.load_level("cave").unwrap();
    game.tick();
    assert_eq!(game.replica(0, 1), replica);
}

#[test]
fn a_replica_that_the_client_ends_comes_back() {
    let mut game = Game::of(1);
    let (ship, turret) = (game.spawn(1), game.spawn(2));
    game.world.set_parent(turret, ship).unwrap();
    game.tick();
    let replicas = [1, 2].map(|label| game.replica(0, label));

    let endings: [fn(&mut World, Entity); 4] = [
        |view, ship| view.despawn(ship).unwrap(),
        |view, ship| view.recreate(ship, (Label(9),)).unwrap(),
        |view, _| view.clear(),
        |view, ship| view.set_level(ship, "bay").and_then(|()| view.unload_level("bay")).unwrap(),
    ];
    for end in endings {
        end(game.view(0), replicas[0]);
        game.tick();
        assert_eq!([1, 2].map(|label| game.replica(0, label)), replicas);
        assert_eq!(game.view(0).parent(replicas[1]).unwrap(), Some(replicas[0]));
        assert_eq!(game.tick(), 0);
    }
    assert_eq!(labels(&game.world), [1, 2]);
}

#[test]
fn a_clients_restore_brings_back_its_own_entities_and_no_past_replicas() {
    let mut game = Game::of(1);
    let [dies, hides, _stays] = [1, 2, 3].map(|label| game.spawn(label));
    let hero = game.world.spawn_as("hero", (Replicated, Label(4))).unwrap();
    game.tick();
    let replicas = [1, 2, 3, 4].map(|label| game.replica(0, label));
    game.view(0).spawn((Label(100),));
    let save = game.view(0).save().unwrap();

    game.world.despawn(dies).unwrap();
    game.world.despawn(hero).unwrap();
    game.world.insert_one(hides, Concealed).unwrap();
    game.spawn(5);
    game.tick();
    game.view(0).restore(&save).unwrap();
    game.settle();
    assert_eq!(labels(game.view(0)), [3, 5, 100]);
    assert_eq!(replicas.map(|it| game.view(0).state(it)), [Dead, Unloaded, Alive, Dead]);
}

#[test]
fn a_clients_saved_reference_does_not_reach_the_heir_of_a_uid() {
    for seed in [2, 1] {
        let mut game = Game::new();
        game.join_with(new_world(seed));
        game.settle();
        let before = game.world.save().unwrap();
        game.spawn(1);
        game.tick();
        let replica = game.replica(0, 1);
        let own = game.view(0).spawn((Follows(replica, 1),));
        let save = game.view(0).save().unwrap();

        game.world.restore(&before).unwrap();
        game.tick();
        game.spawn(2);
        game.tick();
        game.view(0).restore(&save).unwrap();
        game.settle();
        let Follows(target, _) = *game.view(0).get(own).unwrap();
        assert_eq!(game.view(0).state(target), Dead, "seed {seed}");
    }
}

#[test]
fn a_clients_reference_to_a_replica_outlasts_a_rollback_and_only_with_a_chosen_id_a_save() {
    let mut game = Game::of(1);
    game.spawn(1);
    game.world.spawn_as("hero", (Replicated, Label(2))).unwrap();
    game.tick();
    let replicas = [1, 2].map(|label| game.replica(0, label));
    let holders = replicas.map(|replica| game.view(0).spawn((Follows(replica, 0),)));
    let targets = |game: &mut Game| {
        game.settle();
        holders.map(|holder| game.view(0).get::<Follows>(holder).unwrap().0)
    };

    let snapshot = game.view(0).snapshot().unwrap();
    game.view(0).roll_back(&snapshot).unwrap();
    assert_eq!(targets(&mut game), replicas);

    let save = game.view(0).save().unwrap();
    game.view(0).restore(&save).unwrap();
    let [generated, chosen] = targets(&mut game);
    assert_eq!((game.view(0).state(generated), chosen), (Dead, replicas[1]));
    assert_eq!([1, 2].map(|label| game.replica(0, label)), replicas);
}

#[test]
fn a_clients_rollback_does_not_bring_back_what_is_hidden() {
    let mut game = Game::of(1);
    let [hides, _stays] = [1, 2].map(|label| game.spawn(label));
    game.tick();
    let snapshot = game.view(0).snapshot().unwrap();
    game.world.insert_one(hides, Concealed).unwrap();
    game.tick();
    game.view(0).roll_back(&snapshot).unwrap();
    game.settle();
    assert_eq!(labels(game.view(0)), [2]);
}

#[test]
fn a_clients_edit_stays_local_and_lasts_until_the_server_changes_that_component() {
    let mut game = Game::of(1);
    let orc = game.world.spawn((Replicated, Label(1), Position { x: 0.0, y: 0.0 }));
    game.tick();
    let replica = game.replica(0, 1);
    game.view(0).insert(replica, (Position { x: 9.0, y: 9.0 }, "a sprite")).unwrap();
    game.view(0).remove_one::<Label>(replica).unwrap();

    game.world.insert_one(orc, Label(2)).unwrap();
    game.tick();
    assert_eq!(game.replica(0, 2), replica);
    assert_eq!(game.view(0).get::<Position>(replica).unwrap().x, 9.0);
    assert_eq!(game.world.get::<Position>(orc).unwrap().x, 0.0);

    game.world.get_mut::<Position>(orc).unwrap().y = 1.0;
    game.tick();
    assert_eq!(*game.view(0).get::<Position>(replica).unwrap(), Position { x: 0.0, y: 1.0 });
    assert!(game.view(0).has::<&str>(replica));
}

#[test]
fn a_hook_that_despawns_an_arriving_replica_breaks_nothing() {
    let mut game = Game::of(1);
    let hook = game.view(0).on_add::<Label>(|world, entity, _| world.despawn(entity));
    game.world.spawn((Replicated, Label(1), Note("after the label".into())));
    game.tick();
    assert!(labels(game.view(0)).is_empty());

    game.view(0).cancel(hook);
    game.settle();
    assert_eq!(labels(game.view(0)), [1]);
}

#[test]
fn neither_a_server_nor_a_client_keeps_its_world_from_being_saved_whole() {
    let check = |world: &mut World| {
        assert!(world.save().unwrap().skipped().is_empty());
        assert!(world.snapshot().unwrap().skipped().is_empty());
    };
    let mut game = Game::of(1);
    let secret = game.world.spawn((Replicated, Concealed));
    let viewer = game.entity_of(0);
    link(&mut game.world, secret, "VisibleTo", viewer);
    game.settle();
    check(&mut game.world);
    check(game.view(0));

    let Game { mut world, server, mut players, .. } = game;
    let Player { world: mut view, client, .. } = players.remove(0);
    drop((server, client));
    check(&mut world);
    check(&mut view);
}

#[test]
fn worlds_without_a_seed_share_ids_and_keep_a_saved_reference_from_a_later_entity() {
    let protocol = undangle_net::Protocol::new("unseeded").component("Label");
    let mut game = Game::with(World::new(), protocol);
    game.join_with(World::new());
    game.settle();
    let before = game.world.save().unwrap();
    let first = game.spawn(1);
    game.tick();
    let (uid, replica) = (game.world.uid(first).unwrap(), game.replica(0, 1));
    assert_eq!(game.view(0).uid(replica).unwrap(), uid);
    let own = game.view(0).spawn((Follows(replica, 1),));
    let save = game.view(0).save().unwrap();

    game.world.restore(&before).unwrap();
    let second = game.spawn(2);
    assert_ne!(game.world.uid(second).unwrap(), uid);
    game.settle();
    game.view(0).restore(&save).unwrap();
    game.settle();
    let Follows(target, _) = *game.view(0).get(own).unwrap();
    assert_eq!((game.view(0).state(target), labels(game.view(0))), (Dead, vec![2]));
}

#[test]
fn a_world_has_one_server_at_a_time() {
    let Game { mut world, server, .. } = Game::of(1);
    assert_mentions(Server::new(&mut world, &protocol()).unwrap_err(), "a server already");
    let (save, snapshot) = (world.save().unwrap(), world.snapshot().unwrap());
    world.restore(&save).unwrap();
    world.roll_back(&snapshot).unwrap();
    assert_mentions(Server::new(&mut world, &protocol()).unwrap_err(), "a server already");
    drop(server);
    let mut game = Game::with(world, protocol());
    game.tick();
    assert_eq!(game.world.len(), 0, "the first server's client has gone");
}

#[test]
fn the_callbacks_of_a_dropped_server_or_client_end_when_one_is_next_called() {
    let triggers: [fn(&mut World); 3] = [
        |world| {
            world.emit_dynamic(Scope::World, "news", &Value::Nil).unwrap();
            world.emit_dynamic(Scope::World, "say", &Value::Nil).unwrap();
        },
        |world| world.clear(),
        |world| world.save().and_then(|save| world.restore(&save)).map(drop).unwrap(),
    ];
    for trigger in triggers {
        let mut world = new_world(1);
        world.spawn((Replicated,));
        for _ in 0..3 {
            Server::new(&mut world, &protocol()).unwrap();
            Client::new(&mut world, &protocol()).unwrap();
        }
        assert_ne!(world.callbacks(0).count(), 0);
        trigger(&mut world);
        assert_eq!(world.callbacks(0).count(), 0);
    }
}

#[test]
fn what_a_client_emits_while_it_plays_alone_does_not_reach_the_next_server() {
    let (mut game, heard) = (Game::of(1), Log::new());
    let log = heard.clone();
    game.world
        .tap_event("say", move |world, call| call.data.read::<u32>(world).map(|it| log.push(it)));
    game.disconnect(0);
    game.view(0).emit_dynamic(Scope::World, "say", &Value::Int(1)).unwrap();
    (0..200).for_each(|_| game.view(0).step(0.01).unwrap());
    game.view(0).emit_dynamic(Scope::World, "say", &Value::Int(2)).unwrap();
    game.connect(0);
    game.settle();
    assert_eq!(heard.take(), [2]);
}

#[test]
fn a_resource_of_an_earlier_server_goes_when_another_is_joined() {
    let protocol = || undangle_net::Protocol::new("test").resource("Note");
    let mut first = Game::with(new_world(1), protocol());
    first.world.insert_resource(Note("red has won".into()));
    first.join();
    first.settle();
    assert!(first.view(0).resource::<Note>().is_ok());
    first.disconnect(0);

    let mut second = Game::with(new_world(2), protocol());
    second.players = first.players;
    second.connect(0);
    second.settle();
    assert!(second.view(0).resource::<Note>().is_err());
}
