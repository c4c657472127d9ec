//! The rows of the table.

mod changes;
mod frame;
mod lifetimes;
mod lookups;
mod loops;
mod lua;
mod lua_game;
mod lua_on_hecs;
mod lua_order;
mod lua_saves;
mod rollback;
mod saves;
mod schedule;
mod sizes;
mod systems;
mod tracking;

use crate::ecs::Ecs;
use crate::harness::{Contender, Role};

pub struct Row {
    pub name: &'static str,
    /// Each size, with the speed-up that it is to reach.
    pub targets: Vec<(usize, Option<f64>)>,
    pub contenders: fn(usize) -> Vec<Contender>,
}

const SMALL: usize = 10_000;
const MEDIUM: usize = 100_000;
const LARGE: usize = 1_000_000;

pub fn all() -> Vec<Row> {
    let row = |name, targets, contenders| Row { name, targets, contenders };
    let at = |n, target| vec![(n, Some(target))];
    let both = |small, large| [at(SMALL, small), at(LARGE, large)].concat();
    vec![
        row("spawn", both(2.0, 2.0), changes::spawn),
        row("spawn_batch", both(3.0, 3.0), changes::spawn_batch),
        row("spawn_batch_cold", vec![(LARGE, None)], changes::spawn_batch_cold),
        row("iterate", both(1.0, 1.0), loops::iterate),
        row("iterate_8", at(SMALL, 1.0), sizes::iterate::<2>),
        row("iterate_16", at(SMALL, 1.0), sizes::iterate::<4>),
        row("iterate_64", at(SMALL, 1.0), sizes::iterate::<16>),
        row("iterate_for_each", at(SMALL, 1.0), sizes::for_each::<3>),
        row("iterate_for_each_64", at(SMALL, 1.0), sizes::for_each::<16>),
        row("iterate_fragmented", both(0.95, 0.9), loops::fragmented),
        row("iterate_filtered", both(0.95, 0.9), loops::filtered),
        row("iterate_slices", both(0.9, 0.9), loops::slices),
        row("iterate_parallel", at(LARGE, 1.7), loops::parallel),
        row("iterate_tracked", both(0.9, 0.9), tracking::iterate_tracked),
        row("changed", both(1.0, 1.0), tracking::changed_few),
        row("changed_all", both(1.0, 1.0), tracking::changed_all),
        row("get", both(1.5, 0.9), lookups::get),
        row("get_view", both(1.0, 0.9), lookups::get_view),
        row("follow", at(MEDIUM, 1.1), frame::follow),
        row("follow_half_dead", at(MEDIUM, 1.1), frame::follow_half_dead),
        row("resolve", both(1.2, 0.5), lookups::resolve),
        row("is_alive", both(1.3, 1.5), lookups::is_alive),
        row("add_remove", both(2.0, 1.1), changes::add_remove),
        row("add_remove_sparse", both(0.8, 0.6), changes::add_remove_sparse),
        row("despawn", both(1.0, 0.9), changes::despawn),
        row("despawn_tree", both(3.0, 3.0), lifetimes::despawn_tree),
        row("systems", at(100, 2.0), systems::systems),
        row("systems_typed", at(100, 1.0), systems::typed_systems),
        row("schedule", [at(1_000, 1.0), at(SMALL, 1.0)].concat(), schedule::schedule),
        row("frame", at(MEDIUM, 1.1), frame::frame),
        row("memory", at(LARGE, 0.9), changes::memory),
        row("timers", both(1.0, 1.0), lifetimes::timers),
        row("save", both(0.8, 0.8), saves::save),
        row("restore", both(0.6, 0.6), saves::restore),
        row("save_memory", at(LARGE, 0.5), saves::save_memory),
        row("restore_memory", at(LARGE, 0.5), saves::restore_memory),
        row("rollback", at(SMALL, 0.8), rollback::rollback),
        row("lua_method", at(MEDIUM, 1.35), lua::method),
        row("lua_method_wrapper", at(MEDIUM, 1.8), lua::method_wrapper),
        row("lua_field", at(MEDIUM, 2.5), lua::field),
        row("lua_system_native", at(MEDIUM, 3.0), lua::system_native),
        row("lua_system_script", at(MEDIUM, 0.5), lua::system_script),
        row("lua_game", at(SMALL, 1.0), lua_game::game),
        row("lua_bulk", at(SMALL, 1.0), lua::bulk),
        row("lua_pauses", at(2 * SMALL, 0.33), lua_game::pauses),
        row("lua_spawn", at(SMALL, 2.0), lua_on_hecs::spawn),
        row("lua_component", at(SMALL, 2.0), lua_on_hecs::component),
        row("lua_timer", at(SMALL, 1.0), lua_on_hecs::timer),
        row("lua_pairs", at(SMALL, 0.83), lua_order::pairs),
        row("lua_next", at(SMALL, 0.83), lua_order::next),
        row("lua_sort", at(SMALL, 0.83), lua_order::sort),
        row("lua_save", vec![(50_000, None)], lua_saves::save),
        row("lua_restore", vec![(50_000, None)], lua_saves::restore),
        row("lua_rollback", at(SMALL, 10.0), lua_saves::rollback),
    ]
}

/// One contender for each library named, from a generic function that returns its round.
macro_rules! contenders {
    ($round:ident $arguments:tt for $($Library:ident),*) => {
        vec![$(
            Contender::new(
                <$crate::ecs::$Library as Ecs>::NAME,
                $crate::rows::role::<$crate::ecs::$Library>(),
                $round::<$crate::ecs::$Library> $arguments,
            )
        ),*]
    };
}
use contenders;

fn role<E: Ecs>() -> Role {
    if E::NAME == crate::ecs::Ours::NAME { Role::Ours } else { Role::Peer }
}

fn populated<E: Ecs>(mut ecs: E, n: usize) -> (E, Vec<E::Id>) {
    let ids = (0..n).map(|number| ecs.spawn(number)).collect();
    (ecs, ids)
}
