//! The rows of the table.

mod changes;
mod lifetimes;
mod lookups;
mod loops;
mod lua;
mod saves;
mod systems;

use crate::ecs::Ecs;
use crate::harness::{Contender, Role};

pub struct Row {
    pub name: &'static str,
    pub sizes: &'static [usize],
    pub contenders: fn(usize) -> Vec<Contender>,
}

const BOTH: &[usize] = &[10_000, 1_000_000];
const LARGE: &[usize] = &[1_000_000];
const LUA: &[usize] = &[100_000];

pub fn all() -> Vec<Row> {
    let row = |name, sizes, contenders| Row { name, sizes, contenders };
    vec![
        row("spawn", BOTH, changes::spawn),
        row("spawn_batch", BOTH, changes::spawn_batch),
        row("iterate", BOTH, loops::iterate),
        row("iterate_fragmented", BOTH, loops::fragmented),
        row("iterate_filtered", BOTH, loops::filtered),
        row("iterate_slices", BOTH, loops::slices),
        row("iterate_parallel", LARGE, loops::parallel),
        row("get", BOTH, lookups::get),
        row("resolve", BOTH, lookups::resolve),
        row("is_alive", BOTH, lookups::is_alive),
        row("add_remove", BOTH, changes::add_remove),
        row("add_remove_sparse", BOTH, changes::add_remove_sparse),
        row("despawn", BOTH, changes::despawn),
        row("despawn_tree", BOTH, lifetimes::despawn_tree),
        row("systems", &[100], systems::systems),
        row("memory", LARGE, changes::memory),
        row("timers", BOTH, lifetimes::timers),
        row("save", BOTH, saves::save),
        row("restore", BOTH, saves::restore),
        row("save_memory", LARGE, saves::save_memory),
        row("restore_memory", LARGE, saves::restore_memory),
        row("lua_method", LUA, lua::method),
        row("lua_method_wrapper", LUA, lua::method_wrapper),
        row("lua_field", LUA, lua::field),
        row("lua_system_native", LUA, lua::system_native),
        row("lua_system_script", LUA, lua::system_script),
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
