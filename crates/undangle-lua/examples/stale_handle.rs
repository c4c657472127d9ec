//! A host gives a script an entity, despawns it, and the script finds out safely.
//!
//! `cargo run -p undangle-lua --example stale_handle`

use undangle::{Result, World};
use undangle_lua::Scripts;

const SCRIPT: &str = r#"
local friend

function meet(entity)
  friend = entity
  print("hello, " .. friend:get_name())
  friend:set_name("Mark")
  print("or rather, " .. friend:get_name())
end

function greet_again()
  print("hello again, " .. friend:get_name())
end
"#;

fn main() -> Result<()> {
    let mut world = World::new();
    let scripts = Scripts::new(&mut world)?;
    scripts.add_entity_method("get_name", |world, entity, ()| {
        Ok(world.name(entity)?.map(str::to_owned))
    })?;
    scripts.add_entity_method("set_name", |world, entity, (name,): (String,)| {
        world.set_name(entity, name)
    })?;
    scripts.run(&mut world, "friend.lua", SCRIPT)?;

    let john = world.spawn(());
    world.set_name(john, "John")?;
    scripts.call::<()>(&mut world, "meet", (john,))?;

    world.despawn(john)?;
    if let Err(error) = scripts.call::<()>(&mut world, "greet_again", ()) {
        println!("caught: {error}");
    }
    Ok(())
}
