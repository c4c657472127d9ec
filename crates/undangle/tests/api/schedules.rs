//! Sets, conditions, game states and schedules beside the tick.

use undangle::prelude::*;
use undangle::{ErrorKind, Result};

use crate::assert_fails;

#[derive(Default)]
struct Log(Vec<&'static str>);

#[derive(GameState, Clone, Copy, Debug, Default, PartialEq)]
enum Screen {
    Game,
    #[default]
    Title,
}

fn new_world() -> World {
    let mut world = World::new();
    world.set_report_handler(|_| {});
    world.insert_resource(Log::default());
    world.mark_transient::<Log>();
    world
}

fn add(world: &mut World, name: &'static str, order: Order) -> Result<()> {
    world.add_system_ordered(name, order, move |mut log: ResMut<Log>| log.0.push(name))
}

fn step(world: &mut World) -> String {
    world.step(1.0).unwrap();
    std::mem::take(&mut world.resource_mut::<Log>().unwrap().0).join(" ")
}

#[test]
fn a_set_orders_all_its_systems_and_those_of_the_sets_in_it() -> Result<()> {
    let mut world = new_world();
    add(&mut world, "draw", Order::new().after("physics"))?;
    add(&mut world, "collide", Order::new().in_set("contacts"))?;
    add(&mut world, "fall", Order::new().in_set("physics").before("contacts"))?;
    add(&mut world, "input", Order::new())?;
    world.configure_set("contacts", Order::new().in_set("physics"))?;
    world.configure_set(
        "physics",
        Order::new().after("input").run_if(|time: Time| time.tick() == 1),
    )?;
    assert_eq!(step(&mut world), "input fall collide draw");
    assert_eq!(step(&mut world), "input draw");
    assert!(world.reports().is_empty());

    let closing = world.configure_set("contacts", Order::new().in_set("physics").after("draw"));
    assert_fails(closing, ErrorKind::Cycle, &["\"draw\" after \"physics\""]);
    assert_fails(
        add(&mut world, "early", Order::new().in_set("physics").before("input")),
        ErrorKind::Cycle,
        &[],
    );
    Ok(())
}

#[test]
fn a_misspelt_set_and_one_that_play_configures_are_reported() -> Result<()> {
    let mut world = new_world();
    add(&mut world, "fall", Order::new().in_set("physics"))?;
    add(&mut world, "draw", Order::new().after("physiks"))?;
    world.add_system("meddle", |world: &mut World| world.configure_set("physics", Order::new()));
    step(&mut world);
    let reports = Vec::from_iter(world.reports().iter().map(|it| it.error.to_string()));
    assert!(
        reports[0].contains("did you mean \"physics\"") && reports[1].contains("being set up"),
        "{reports:?}"
    );
    Ok(())
}

#[test]
fn a_game_leaves_one_state_and_enters_the_next_before_a_tick() -> Result<()> {
    let set_up = || -> Result<World> {
        let mut world = new_world();
        add(&mut world, "play", Order::new().run_if(in_state(Screen::Game)))?;
        add(&mut world, "begin", Order::new().on_enter(Screen::Game))?;
        add(&mut world, "hide", Order::new().on_exit(Screen::Title))?;
        add(&mut world, "show", Order::new().on_enter(Screen::Title))?;
        Ok(world)
    };
    let mut world = set_up()?;
    assert_eq!(step(&mut world), "show");
    world.set_game_state(Screen::Title)?;
    assert_eq!(step(&mut world), "");
    world.set_game_state(Screen::Game)?;
    assert_eq!(world.game_state::<Screen>()?, Screen::Title);
    let about_to = world.save()?;
    assert_eq!(step(&mut world), "hide begin play");

    let mut twin = set_up()?;
    twin.restore(&world.save()?)?;
    assert_eq!(step(&mut twin), "play");
    twin.restore(&about_to)?;
    assert_eq!(step(&mut twin), "hide begin play");

    let mut skipping = set_up()?;
    skipping.set_game_state(Screen::Game)?;
    assert_eq!(step(&mut skipping), "begin play");
    Ok(())
}

#[test]
fn a_save_in_a_state_that_has_gone_is_refused() -> Result<()> {
    let (mut old, mut new) = (World::new(), World::new());
    old.define_game_states_named("Screen", vec!["Title".into(), "Gaem".into()])?;
    old.set_game_state_named("Screen", "Gaem")?;
    new.define_game_state::<Screen>()?;
    assert_fails(
        new.restore(&old.save()?),
        ErrorKind::UnknownName,
        &["Screen state \"Gaem\"", "\"Game\""],
    );
    assert_fails(old.define_game_state::<Screen>(), ErrorKind::Duplicate, &["\"Screen\""]);
    Ok(())
}

#[test]
fn a_system_can_run_another_schedule_but_not_its_own() -> Result<()> {
    let mut world = new_world();
    world.add_system("turns", |world: &mut World| {
        world.run_schedule("turn", 0.0)?;
        assert_eq!(world.dt(), 1.0);
        world.run_schedule("turn", 0.0)
    });
    world.configure_set("each turn", Order::new().in_schedule("turn"))?;
    add(&mut world, "move", Order::new().in_set("each turn"))?;
    add(&mut world, "draw", Order::new())?;
    world.add_system_ordered("again", Order::new().in_schedule("turn"), |world: &mut World| {
        assert_fails(world.run_schedule("turn", 0.0), ErrorKind::Invalid, &["running already"]);
    })?;
    assert_eq!(step(&mut world), "move move draw");
    assert!(world.reports().is_empty());
    assert_fails(
        world.run_schedule("trun", 0.0),
        ErrorKind::UnknownName,
        &["did you mean \"turn\""],
    );
    assert_fails(world.run_schedule("turn", -1.0), ErrorKind::Invalid, &["dt"]);
    Ok(())
}

#[test]
fn a_failure_in_strict_mode_loses_no_other_machines_change() {
    let mut world = World::new();
    world.set_report_handler(|_| {});
    world.set_strict(true);
    for machine in ["Door", "Lamp"] {
        world.define_game_states_named(machine, vec!["Off".into(), "On".into()]).unwrap();
        world.set_game_state_named(machine, "On").unwrap();
    }
    let jam = |_: &mut World| Err::<(), _>(undangle::Error::other("it jams"));
    world.add_system_ordered("jam", Order::new().on_enter_named("Door", "On"), jam).unwrap();
    assert!(world.step(1.0).is_err());
    world.take_reports();
    world.step(1.0).unwrap();
    assert_eq!(world.game_state_named("Lamp").unwrap(), "On");
}
