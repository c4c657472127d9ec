//! How undangle's own costs grow with the world. An operation that scanned what it does not touch
//! would cost ten times as much in each next column.

mod repeated;

use std::error::Error;
use std::fmt::Write;
use std::hint::black_box;

use undangle::prelude::*;
use undangle::{Result, Uid};
use undangle_maps::Map;

use crate::components::{Burning, Position, Velocity, advance, body};
use crate::harness::timed;
use crate::output::{short_count, three_digits};

/// How many entities the operations on a few touch.
const FEW: usize = 100;

struct Chosen;
struct Bit<const N: usize>;

/// A world in which every tenth entity has a parent, a link and an idle timer.
struct Scene {
    world: World,
    /// Spread over the world, and marked `Chosen`.
    few: Vec<Entity>,
}

type Operation = fn(&mut World, Entity) -> Result<()>;

const ON_A_FEW: [(&str, Operation); 8] = [
    ("Spawn and despawn", |world, _| {
        let entity = world.spawn(body(0));
        world.despawn(entity)
    }),
    ("Add and remove", |world, entity| {
        world.insert_one(entity, Burning(1.0))?;
        world.remove_one::<Burning>(entity).map(drop)
    }),
    ("Get", |world, entity| world.get::<Position>(entity).map(|it| _ = black_box(it.0))),
    ("Find by id", |world, entity| world.uid(entity).map(|uid| _ = black_box(world.find(uid)))),
    ("Loop over 100 marked ones", |world, _| {
        world
            .query::<(&mut Position, &Velocity)>()
            .with::<Chosen>()
            .for_each(|(p, v)| advance(p, v));
        Ok(())
    }),
    ("Spawn a linked child and despawn it", |world, entity| {
        let (child, likes) = (world.spawn(()), world.find_relation("Likes")?);
        world.set_parent(child, entity)?;
        world.link(child, likes, entity)?;
        world.despawn(child)
    }),
    ("A tick with one timer due", |world, entity| {
        world.after(entity, 0.0, |_| {})?;
        world.step(0.001)
    }),
    ("Unload and load a level of one", |world, entity| {
        world.set_level(entity, "cave")?;
        world.unload_level("cave")?;
        world.load_level("cave")?;
        world.set_level(entity, None)
    }),
];

impl Scene {
    fn new(n: usize, archetypes: usize) -> Result<Self> {
        let mut world = World::new();
        let entities: Vec<_> = world.spawn_batch((0..n).map(body)).collect();
        let likes = world.define_relation("Likes", undangle::OnTargetDeath::Unlink)?;
        for (number, &entity) in entities.iter().enumerate() {
            add_bits(&mut world, entity, number % archetypes)?;
        }
        for ten in entities.chunks_exact(10) {
            world.set_parent(ten[2], ten[1])?;
            world.link(ten[3], likes, ten[4])?;
            let idle = world.after(ten[5], 1e6, |_| {})?;
            world.mark_callback_transient(idle);
        }
        let few: Vec<Entity> = (0..FEW).map(|_| world.spawn(body(0))).collect();
        few.iter().try_for_each(|&entity| world.insert_one(entity, Chosen))?;
        world.mark_transient::<Chosen>();
        Ok(Self { world, few })
    }

    fn cost_of(&mut self, operation: Operation) -> Result<f64> {
        let mut least = f64::INFINITY;
        for _ in 0..20 {
            let (cost, outcome) =
                timed(FEW, || self.few.iter().try_for_each(|&it| operation(&mut self.world, it)));
            least = outcome.map(|()| least.min(cost))?;
        }
        Ok(least)
    }
}

fn add_bits(world: &mut World, entity: Entity, bits: usize) -> Result<()> {
    macro_rules! add {
        ($($bit:literal)*) => {$(
            if bits >> $bit & 1 == 1 {
                world.mark_transient::<Bit<$bit>>();
                world.insert_one(entity, Bit::<$bit>)?;
            }
        )*};
    }
    add!(0 1 2 3 4 5 6 7 8 9);
    Ok(())
}

/// Levels of 1,000 objects, each of which links into the next level.
fn open_and_load_map(objects: usize) -> Result<f64> {
    let iid = |number: usize| Uid::from_bits((number % objects) as u128);
    let object = |number| {
        let (own, target) = (iid(number), iid(number + 1000));
        let link = format!(
            r#"{{"__identifier":"next","__type":"EntityRef","__value":{{"entityIid":"{target}"}}}}"#
        );
        format!(r#"{{"__identifier":"A","iid":"{own}","px":[0,0],"fieldInstances":[{link}]}}"#)
    };
    let level = |first| {
        let instances = Vec::from_iter((first..objects).take(1000).map(object)).join(",");
        let layer = format!(
            r#"{{"__identifier":"A","__type":"Entities","entityInstances":[{instances}]}}"#
        );
        format!(r#"{{"identifier":"L{first}","layerInstances":[{layer}]}}"#)
    };
    let file = format!(
        r#"{{"levels":[{}]}}"#,
        Vec::from_iter((0..objects).step_by(1000).map(level)).join(",")
    );

    let mut world = World::new();
    let (cost, outcome) = timed(objects, || {
        let map = Map::read("big.ldtk", "", &|_| Ok(file.clone().into()))?.add_to(&mut world)?;
        map.levels().iter().try_for_each(|level| world.load_level(&level.name))
    });
    outcome.map(|()| assert_eq!(world.len(), objects)).map(|()| cost)
}

fn column(n: usize, archetypes: usize) -> Result<Vec<(&'static str, f64)>> {
    let mut scene = Scene::new(n, archetypes)?;
    let costs = ON_A_FEW.map(|(name, operation)| scene.cost_of(operation).map(|cost| (name, cost)));
    let mut costs = costs.into_iter().collect::<Result<Vec<_>>>()?;

    let world = &mut scene.world;
    world.set_warning_handler(|_| {});
    let moving =
        timed(n, || world.query::<(&mut Position, &Velocity)>().for_each(|(p, v)| advance(p, v)));
    let (saving, save) = timed(n, || world.save());
    let (restoring, report) = timed(n, || world.restore(&save?));
    let (clearing, ()) = report.map(|_| timed(n, || world.clear()))?;
    costs.extend([
        ("Loop over all, for each entity", moving.0),
        ("Save, for each", saving),
        ("Restore, for each", restoring),
        ("Clear, for each", clearing),
    ]);
    Ok(costs)
}

pub fn table(smallest: usize) -> Result<String, Box<dyn Error>> {
    let worlds = [(smallest, 1), (10 * smallest, 1), (100 * smallest, 1), (smallest, 1000)];
    let columns = worlds.map(|(n, archetypes)| column(n, archetypes));
    let columns = columns.into_iter().collect::<Result<Vec<_>>>()?;
    let [small, medium, large, _] = worlds.map(|(n, _)| short_count(n));

    let mut table =
        format!("| Nanoseconds | {small} | {medium} | {large} | {small} in 1,000 archetypes |\n");
    table += "|---|--:|--:|--:|--:|\n";
    for (row, (name, _)) in columns[0].iter().enumerate() {
        let cells = columns.iter().map(|column| three_digits(column[row].1));
        writeln!(table, "| {name} | {} |", Vec::from_iter(cells).join(" | "))?;
    }
    table += "\n";
    for objects in [smallest / 5, 2 * smallest] {
        let (count, cost) = (short_count(objects), three_digits(open_and_load_map(objects)?));
        writeln!(table, "Opening and loading a map of {count} linked objects: {cost} ns for each")?;
    }
    Ok(table + "\n" + &repeated::table(smallest / 20)?)
}
