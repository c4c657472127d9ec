//! Rollback on ggrs.

use std::sync::Arc;

use ggrs::{GgrsError, InputStatus, SessionBuilder, SyncTestSession};
use serde::{Deserialize, Serialize};
use undangle::prelude::*;
use undangle::reflect::Value;
use undangle::{Call, Callback, Result, Snapshot, Uid};
use undangle_lua::{Options, Scripts};
use undangle_net::Rollback;

use crate::game::{Log, Position, assert_mentions};

struct Duel;

impl ggrs::Config for Duel {
    type Input = u8;
    type InputPredictor = ggrs::PredictRepeatLast;
    type State = Arc<Snapshot>;
    type Address = ();
}

fn session() -> SyncTestSession<Duel> {
    SessionBuilder::new().with_check_distance(7).start_synctest_session().unwrap()
}

fn requests(
    session: &mut SyncTestSession<Duel>,
) -> Result<Vec<ggrs::GgrsRequest<Duel>>, GgrsError> {
    let frame = session.current_frame();
    session.add_local_input(0, (frame % 5) as u8)?;
    session.add_local_input(1, (frame % 7) as u8)?;
    session.advance_frame()
}

/// What it was fired at.
#[derive(Clone, Reflect, Serialize, Deserialize)]
struct Missile(Option<Entity>);

const SCRIPT: &str = r#"
    world:component("Loot", { worth = 0, dropped_by = world.none })
    world:handler("rot", function(loot, data)
        storage.rotted = (storage.rotted or 0) + data.worth
        loot:despawn()
    end)
    world:on_any("burst", function(missile)
        local worth = math.random(9)
        local loot = world:spawn { Loot = { worth = worth, dropped_by = missile } }
        loot:after(math.random(), "rot", { worth = worth })
        storage.last = loot
    end)
    world:system("tarnish", function()
        for _, loot in world:each("Loot") do loot.worth = loot.worth * 0.99 end
    end)
"#;

fn duel() -> (World, Scripts) {
    let mut world = World::with_seed(1);
    world.set_strict(true);
    let mut options = Options::default();
    options.deterministic = true;
    let scripts = Scripts::with_options(&mut world, &options).unwrap();
    scripts.run(&mut world, "duel.lua", SCRIPT).unwrap();
    world.define_handler("burst", |world, call: Call| {
        let missile = call.subject.entity().unwrap();
        world.emit_dynamic(missile, "burst", &Value::Nil)?;
        world.despawn(missile)
    });
    world.add_system("fly", |world: &mut World| {
        world.query::<&mut Position>().into_iter().for_each(|position| position.x += 0.25);
    });
    (world, scripts)
}

fn advance(world: &mut World, inputs: &[(u8, InputStatus)]) -> Result<()> {
    for _ in inputs.iter().filter(|(input, _)| *input == 0) {
        let target = world.query::<Entity>().with::<Missile>().first();
        let missile = world.spawn((Missile(target), Position { x: 0.0, y: 0.0 }));
        let fuse = world.rng().float() / 2.0;
        world.after_callback(missile, fuse, Callback::named("burst"), Value::Nil)?;
    }
    world.step(1.0 / 60.0)
}

#[test]
fn a_scripted_game_passes_the_sync_test_and_discarded_handles_stay_dead() {
    let ((mut world, scripts), mut session) = (duel(), session());
    let (mut twin, _twins_scripts) = duel();
    let mut seen: EntityMap<Uid> = EntityMap::new();
    // Each with the tick that it was born in.
    let (mut recent, mut discarded) = (Vec::new(), Vec::new());

    for frame in 0..2000 {
        let served = requests(&mut session).unwrap();
        let outcome = Rollback::default().serve(&mut world, served, |world, inputs| {
            let now = world.tick();
            let undone = recent.extract_if(.., |&mut (_, born)| born > now);
            discarded.extend(undone.map(|(entity, _)| entity));
            advance(world, inputs)?;
            for entity in world.query_ref::<Entity>() {
                let uid = world.uid(entity)?;
                match seen.insert(entity, uid) {
                    Some(first) => assert_eq!(first, uid, "a handle has reached another entity"),
                    None => recent.push((entity, world.tick())),
                }
            }
            Ok(())
        });
        outcome.unwrap();
        assert!(discarded.iter().all(|&entity| !world.is_alive(entity)));
        let inputs = [5, 7].map(|period| ((frame % period) as u8, InputStatus::Confirmed));
        advance(&mut twin, &inputs).unwrap();
    }

    assert_eq!(world.checksum().unwrap(), twin.checksum().unwrap(), "as if never rolled back");
    assert!(discarded.len() > 5000);
    assert!(scripts.global::<u32>(&world, "storage.rotted").unwrap() > 2000);
}

#[test]
fn the_sync_test_catches_state_outside_the_world() {
    let (mut world, mut session, mut outside) = (World::new(), session(), 0.0);
    let mismatch = (0..20).find_map(|_| {
        let served = requests(&mut session).map(|requests| {
            Rollback::default().serve(&mut world, requests, |world, _| {
                outside += 1.0;
                world.spawn((Position { x: outside, y: 0.0 },));
                Ok(())
            })
        });
        served.map(Result::unwrap).err()
    });
    assert!(matches!(mismatch, Some(GgrsError::MismatchedChecksum { .. })));
}

#[test]
fn a_hook_gives_a_texture_to_an_entity_that_comes_back_and_the_order_stays() {
    struct Texture;

    let mut world = World::new();
    world.mark_transient::<Texture>();
    world.make_sparse::<Texture>().unwrap();
    world.on_add::<Missile>(|world, missile, _| {
        world.defer(move |world| world.insert_one(missile, Texture))
    });
    let position = Position { x: 0.0, y: 0.0 };
    let entities = [world.spawn((position,)), world.spawn((position, Missile(None)))];
    let snapshot = world.snapshot().unwrap();
    assert!(snapshot.skipped().is_empty());

    world.despawn(entities[1]).unwrap();
    world.roll_back(&snapshot).unwrap();
    assert!(world.has::<Texture>(entities[1]));
    assert_eq!(world.query::<Entity>().into_iter().collect::<Vec<_>>(), entities);
}

fn serve_first_frame(rollback: Rollback, world: &mut World) -> Result<()> {
    rollback.serve(world, requests(&mut session()).unwrap(), |_, _| Ok(()))
}

fn lenient() -> Rollback {
    let mut rollback = Rollback::default();
    rollback.allow_skipped = true;
    rollback
}

#[test]
fn rust_state_that_cannot_be_rolled_back_is_an_error_until_it_is_marked_transient() {
    struct Texture;

    let mut world = World::new();
    world.make_sparse::<Texture>().unwrap();
    let sprite = world.spawn((Texture,));
    let timer = world.after(sprite, 9.0, |_| {}).unwrap();
    for rollback in [Rollback::default(), lenient()] {
        let error = serve_first_frame(rollback, &mut world).unwrap_err();
        for words in ["cannot save frame 0", "Texture", "rollback.rs"] {
            assert_mentions(&error, words);
        }
    }

    world.mark_transient::<Texture>();
    world.mark_callback_transient(timer);
    serve_first_frame(Rollback::default(), &mut world).unwrap();
}

#[test]
fn a_transient_that_a_rollback_would_remove_is_an_error_or_else_a_warning() {
    struct Texture;

    let (mut world, warnings) = (World::new(), Log::new());
    let log = warnings.clone();
    world.set_warning_handler(move |warning| log.push(warning.to_owned()));
    world.mark_transient::<Texture>();
    world.spawn((Texture,));

    let error = serve_first_frame(Rollback::default(), &mut world).unwrap_err();
    assert_mentions(&error, "cannot save frame 0");
    assert_mentions(&error, "Texture");

    serve_first_frame(lenient(), &mut world).unwrap();
    let [warning] = &warnings.take()[..] else { panic!("not one warning") };
    assert_mentions(warning, "Texture");
}
