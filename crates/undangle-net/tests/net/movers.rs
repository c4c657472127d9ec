//! What a crowd in motion costs, and how fresh it stays, through the relay.
//!
//! `cargo test -p undangle-net --test net movers -- --nocapture` prints the figures.

use serde::{Deserialize, Serialize};
use undangle::Rng;
use undangle::prelude::*;
use undangle::reflect::Value;
use undangle_lua::Scripts;
use undangle_net::{Protocol, Replicated};

use crate::game::*;
use crate::relay::Online;
use crate::wire::Conditions;

#[derive(Reflect, Serialize, Deserialize)]
struct Velocity(f32, f32);

/// The angle by which a velocity turns in each tick, on a straight path and on a curved one.
const STRAIGHT: f32 = 0.0;
const CURVED: f32 = 0.01;

/// Spawns movers in a square of 1,000 units, which they bounce in at up to 100 a second on each axis.
fn rust_movers(count: u32, turn: f32) -> World {
    let (mut world, mut rng) = (new_world(1), Rng::new(1));
    let mut draw = |from: f32, to: f32| from + rng.float() as f32 * (to - from);
    for label in 0..count {
        let position = Position { x: draw(0.0, 1000.0), y: draw(0.0, 1000.0) };
        let velocity = Velocity(draw(-100.0, 100.0), draw(-100.0, 100.0));
        world.spawn((Replicated, Label(label), position, velocity));
    }
    world.add_system("move", move |mut movers: Query<(&mut Position, &mut Velocity)>| {
        for (Position { x, y }, Velocity(right, down)) in movers.iter_mut() {
            (*right, *down) = (*right - *down * turn, *down + *right * turn);
            for (place, speed) in [(x, right), (y, down)] {
                *place += *speed / 60.0;
                if !(0.0..1000.0).contains(place) {
                    *speed = speed.copysign(500.0 - *place);
                }
            }
        }
    });
    world
}

const SCRIPT_MOVERS: &str = r#"
    world:component("Speed", { x = 0, y = 0 })
    for _ = 1, 1000 do
      world:spawn {
        Replicated = {},
        Place = { x = math.random() * 1000, y = math.random() * 1000 },
        Speed = { x = math.random() * 200 - 100, y = math.random() * 200 - 100 },
      }
    end
    local function bounce(place, speed)
      return place < 0 and math.abs(speed) or place > 1000 and -math.abs(speed) or speed
    end
    world:system("move", function(dt)
      for _, place, speed in world:each("Place", "Speed") do
        speed.x, speed.y = speed.x - speed.y * turn, speed.y + speed.x * turn
        place.x, place.y = place.x + speed.x * dt, place.y + speed.y * dt
        speed.x, speed.y = bounce(place.x, speed.x), bounce(place.y, speed.y)
      end
    end)
"#;

fn script_worlds(turn: f32) -> ([World; 2], [Scripts; 2]) {
    let mut worlds = [new_world(1), new_world(2)];
    let scripts = worlds.each_mut().map(|world| {
        let scripts = Scripts::new(world).unwrap();
        scripts.run(world, "place.lua", "world:component('Place', { x = 0, y = 0 })").unwrap();
        scripts
    });
    scripts[0].set_global(&worlds[0], "turn", &turn).unwrap();
    scripts[0].run(&mut worlds[0], "movers.lua", SCRIPT_MOVERS).unwrap();
    (worlds, scripts)
}

/// Gives the mean bytes that the server sends in a tick, with QUIC's own, over the usual network.
fn bytes_a_tick(worlds: [World; 2], component: &str, precision: Option<f64>) -> u64 {
    const TICKS: u64 = 20;
    let protocol = Protocol::new("").component(component);
    let protocol = precision.into_iter().fold(protocol, |it, step| it.precision(component, step));
    let mut online = Online::new(worlds, &protocol, Conditions::USUAL).joined();
    online.run(25);
    let sent = |online: &Online| online.host.socket.statistics(online.id()).unwrap().bytes_sent;
    let before = sent(&online);
    online.run(TICKS as usize);
    let bytes = (sent(&online) - before) / TICKS;

    // The figure counts only if all of them have been kept up.
    let (world, view) = (&online.host.world, &online.guest.world);
    let x = |world: &World, entity| {
        let value = world.export_component(entity, world.find_component(component).unwrap());
        let Ok(Value::Fields(fields)) = value else { panic!("it has no position") };
        let Value::Float(x) = fields[0].1 else { panic!("its x is no float") };
        x
    };
    let near = world.query_ref::<Entity>().with::<Replicated>().into_iter().filter(|&entity| {
        let replica = view.find(world.uid(entity).unwrap()).unwrap();
        (x(world, entity) - x(view, replica)).abs() < 150.0 * 6.0 / 60.0
    });
    assert_eq!(near.count(), 1000);
    bytes
}

#[test]
fn rust_movers_cost_under_9_kb_and_4_kb_with_a_precision() {
    for (turn, precision, limit) in
        [(STRAIGHT, None, 4000), (CURVED, None, 9000), (CURVED, Some(0.01), 4000)]
    {
        let bytes = bytes_a_tick([rust_movers(1000, turn), new_world(2)], "Position", precision);
        println!("Rust, turning by {turn}, with the precision {precision:?}: {bytes} bytes a tick");
        assert!(bytes < limit);
    }
}

#[test]
fn a_scripts_movers_cost_under_9_kb_on_straight_paths_and_4_kb_with_a_precision() {
    // On a curve, most of the 128 bits of a position are news.
    for (turn, precision, limit) in
        [(STRAIGHT, None, 9000), (CURVED, None, 14_500), (CURVED, Some(0.01), 4000)]
    {
        let (worlds, _scripts) = script_worlds(turn);
        let bytes = bytes_a_tick(worlds, "Place", precision);
        println!("Lua, turning by {turn}, with the precision {precision:?}: {bytes} bytes a tick");
        assert!(bytes < limit);
    }
}

fn positions(view: &World) -> Vec<Position> {
    view.query_ref::<&Position>().into_iter().copied().collect()
}

/// Gives the share of frames in which a mover has new state, and the most ticks for which one has had none.
fn freshness(conditions: Conditions, ticks: usize) -> (f64, usize) {
    let mut online =
        Online::new([rust_movers(1000, CURVED), new_world(2)], &protocol(), conditions).joined();
    online.run(25);
    let (mut before, mut frozen) = (positions(&online.guest.world), vec![0; 1000]);
    let (mut fresh, mut longest) = (0, 0);
    for _ in 0..ticks {
        online.run(1);
        let now = positions(&online.guest.world);
        for (age, (now, before)) in frozen.iter_mut().zip(now.iter().zip(&before)) {
            *age = if now == before { *age + 1 } else { 0 };
            fresh += usize::from(*age == 0);
            longest = longest.max(*age);
        }
        before = now;
    }
    (fresh as f64 / (ticks * 1000) as f64, longest)
}

#[test]
fn at_100_ms_and_2_percent_loss_over_90_percent_of_the_fresh_frames_remain() {
    let ((even, _), (lossy, freeze)) =
        (freshness(Conditions::EVEN, 20), freshness(Conditions::USUAL, 120));
    println!(
        "fresh frames: {even:.3} without loss, {lossy:.3} with it; longest freeze: {freeze} ticks"
    );
    assert!(even > 0.99 && lossy < even && lossy >= 0.9 * even);
    assert!(freeze <= 3);
}

#[test]
fn a_narrow_link_is_not_flooded() {
    let narrow = Conditions { capacity: 1600, ..Conditions::EVEN };
    let mut online =
        Online::new([rust_movers(350, CURVED), new_world(2)], &protocol(), narrow).joined();
    online.run(200);
    let mut worst = 0;
    for _ in 0..200 {
        online.run(1);
        worst = worst.max(online.host.world.tick() - online.guest.client.server_tick());
    }
    // With its queue full, the link would take over 60 ticks.
    assert!(worst < 25, "the client has been {worst} ticks behind");
}

#[test]
fn an_interpolated_mover_keeps_its_speed_through_loss_and_jitter() {
    let steps = |protocol: &Protocol| {
        let mut world = new_world(1);
        world.spawn((Replicated, Position { x: 0.0, y: 0.0 }));
        world.add_system("move", |mut all: Query<&mut Position>| {
            all.iter_mut().for_each(|it| it.x += 1.0)
        });
        let jittery = Conditions { delay: (2, 5), faults: 0.05, ..Conditions::EVEN };
        let mut online = Online::new([world, new_world(2)], protocol, jittery).joined();
        online.run(120);
        let places = (0..300).map(|_| {
            online.run(1);
            positions(&online.guest.world)[0].x
        });
        let places = Vec::from_iter(places);
        let steps = places.windows(2).map(|pair| pair[1] - pair[0]);
        let range = (steps.clone().fold(f32::MAX, f32::min), steps.fold(0.0, f32::max));

        // At rest it is where the server has it, exactly.
        online.host.world.remove_system("move");
        online.run(60);
        assert_eq!(positions(&online.guest.world), positions(&online.host.world));
        range
    };
    let (raw, smooth) = (steps(&protocol()), steps(&protocol().interpolate("Position")));
    println!("steps of 1 arrive as {raw:?}, and interpolated as {smooth:?}");
    assert!(raw.0 == 0.0 && raw.1 >= 3.0);
    assert!(smooth.0 > 0.85 && smooth.1 < 1.15);
}
