//! Random schedules of systems with typed parameters. On one thread and on several, through saves and
//! rollbacks, they must do what hand-written systems with the whole world do one by one.

mod game;
mod naive;
mod typed;

use proptest::collection::vec;
use proptest::prelude::*;
use undangle::Parallelism;
use undangle::prelude::*;

use self::game::{Job, Mode, Purse, describe, new_game};

const TICKS: usize = 8;

/// One system of a schedule.
#[derive(Clone, Debug)]
pub struct Planned {
    job: Job,
    when: When,
    /// Whether it must follow the system before it, though they may not conflict.
    is_chained: bool,
}

#[derive(Clone, Copy, Debug)]
enum When {
    Always,
    PurseIsEven,
    InState(Mode),
    OnEnter(Mode),
    OnExit(Mode),
    /// It is in a set that runs on odd ticks.
    InSet,
    /// It is in a schedule that runs after each tick.
    InFrame,
}

#[derive(Clone, Debug)]
pub struct Program {
    systems: Vec<Planned>,
    /// The tick before which the events get a listener.
    listens_from: usize,
    /// The tick before which a twin goes on from a save, and the game makes a detour.
    saves_at: usize,
}

pub fn any_program() -> impl Strategy<Value = Program> {
    let mode = || prop_oneof![Just(Mode::Calm), Just(Mode::Storm)];
    let when = prop_oneof![
        10 => Just(When::Always),
        2 => Just(When::PurseIsEven),
        2 => mode().prop_map(When::InState),
        1 => mode().prop_map(When::OnEnter),
        1 => mode().prop_map(When::OnExit),
        1 => Just(When::InSet),
        1 => Just(When::InFrame),
    ];
    let system = (proptest::sample::select(&Job::ALL[..]), when, proptest::bool::weighted(0.1))
        .prop_map(|(job, when, is_chained)| Planned { job, when, is_chained });
    (vec(system, 1..20), 0..2 * TICKS, 0..TICKS)
        .prop_map(|(systems, listens_from, saves_at)| Program { systems, listens_from, saves_at })
}

/// How a program's systems are written.
#[derive(Clone, Copy)]
enum Style {
    Typed(Parallelism),
    Naive,
}

impl Program {
    fn set_up(&self, style: Style) -> World {
        let mut world = new_game();
        let on_odd_ticks = match style {
            Style::Typed(parallelism) => {
                world.set_parallelism(parallelism);
                Order::new().run_if(|time: Time| time.tick() % 2 == 1)
            }
            Style::Naive => Order::new().run_if_world(|world| Ok(world.tick() % 2 == 1)),
        };
        world.configure_set("odd", on_odd_ticks).unwrap();
        let deferring = naive::Deferring::default();
        for (number, system) in (0..).zip(&self.systems) {
            let mut order = system.when.order(style);
            if system.is_chained && number > 0 {
                order = order.after(format!("system {}", number - 1));
            }
            let name = format!("system {number}");
            match style {
                Style::Typed(_) => typed::add(&mut world, &name, order, system.job, number),
                Style::Naive => {
                    naive::add(&mut world, &name, order, system.job, number, &deferring)
                }
            }
            .unwrap();
        }
        // These are last in each schedule, as deferred commands are.
        let schedules = [When::Always, When::InFrame]
            .into_iter()
            .chain(Mode::ALL.iter().flat_map(|&it| [When::OnEnter(it), When::OnExit(it)]));
        for when in schedules {
            let (name, order) = (format!("end of {when:?}"), when.order(style));
            match style {
                Style::Typed(_) => world.add_system_ordered(name, order, || {}),
                Style::Naive => world.add_system_ordered(name, order, deferring.clone()),
            }
            .unwrap();
        }
        world
    }

    fn play(&self, world: &mut World, tick: usize) {
        if tick == self.listens_from {
            game::listen(world);
        }
        world.step(0.25).unwrap();
        world.run_schedule("frame", 0.125).unwrap();
        world.check_invariants();
    }
}

impl When {
    fn order(self, style: Style) -> Order {
        let order = Order::new();
        match (self, style) {
            (Self::Always, _) => order,
            (Self::PurseIsEven, Style::Typed(_)) => {
                order.run_if(|purse: Res<Purse>| purse.0.is_multiple_of(2))
            }
            (Self::PurseIsEven, Style::Naive) => {
                order.run_if_world(|world| Ok(world.resource::<Purse>()?.0 % 2 == 0))
            }
            (Self::InState(mode), Style::Typed(_)) => order.run_if(in_state(mode)),
            (Self::InState(mode), Style::Naive) => {
                order.run_if_world(move |world| Ok(world.game_state::<Mode>()? == mode))
            }
            (Self::OnEnter(mode), _) => order.on_enter(mode),
            (Self::OnExit(mode), _) => order.on_exit(mode),
            (Self::InSet, _) => order.in_set("odd"),
            (Self::InFrame, _) => order.in_schedule("frame"),
        }
    }
}

/// The reports since the last call, without the lines that they blame, which differ between the styles.
fn take_reports(world: &mut World) -> Vec<(u64, String)> {
    world.take_reports().iter().map(|it| (it.count, it.error.reason())).collect()
}

pub fn run(program: &Program) {
    let mut naive = program.set_up(Style::Naive);
    let mut serial = program.set_up(Style::Typed(Parallelism::Never));
    let mut parallel = program.set_up(Style::Typed(Parallelism::Always));
    let mut twin = None;
    for tick in 0..TICKS {
        if tick == program.saves_at {
            let restored = twin.insert(program.set_up(Style::Typed(Parallelism::Always)));
            restored.restore(&serial.save().unwrap()).unwrap();

            let snapshot = parallel.snapshot().unwrap();
            (tick..tick + 3).for_each(|later| program.play(&mut parallel, later));
            parallel.roll_back(&snapshot).unwrap();
            parallel.take_reports();
        }
        program.play(&mut naive, tick);
        program.play(&mut serial, tick);
        let (expected, reports) = (describe(&mut naive), take_reports(&mut naive));
        assert_eq!(describe(&mut serial), expected, "on tick {tick}");
        assert_eq!(take_reports(&mut serial), reports, "on tick {tick}");

        for world in [&mut parallel].into_iter().chain(&mut twin) {
            program.play(world, tick);
            assert_eq!(describe(world), expected, "on tick {tick}");
            assert_eq!(take_reports(world), reports, "on tick {tick}");
            assert_eq!(world.checksum().unwrap(), serial.checksum().unwrap(), "on tick {tick}");
        }
    }
}
