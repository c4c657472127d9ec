//! No argument vanishes.

use crate::Game;

/// Each method of the definitions that has no `...`: its class, its name and how many arguments it takes.
fn declared_methods() -> impl Iterator<Item = (&'static str, &'static str, usize)> {
    include_str!("../../definitions/api.lua").lines().filter_map(|line| {
        let (path, rest) = line.strip_prefix("function ")?.split_once('(')?;
        let (class, name) = path.split_once([':', '.'])?;
        let parameters = rest.split_once(')').filter(|(it, _)| !it.contains("..."))?.0;
        Some((class, name, parameters.split(", ").filter(|it| !["", "self"].contains(it)).count()))
    })
}

#[test]
fn every_method_takes_as_many_arguments_as_it_declares() {
    let mut game = Game::new();
    game.run(
        r#"Token, Scope, Entity, Query = world:after(9, print), world:spawn {}, world:spawn {}, world:query()
           world:save("old")
           local given
           world:migrate(1, function(save) given = save end)
           world:restore("old")
           Migration = given
           function check(object, name, count)
             local function is_refused(given)
               local arguments = { false, false, false, false, false }
               local _, message = pcall(object[name], object, table.unpack(arguments, 1, given))
               return tostring(message):find("too many arguments") ~= nil
             end
             world:task(function() assert(is_refused(count + 1) and not is_refused(count), name) end)
           end"#,
    );
    // The tests of maps have a map.
    let methods: Vec<_> =
        declared_methods().filter(|(class, ..)| !["Map", "Layer"].contains(class)).collect();
    assert!(methods.len() > 70);
    for (class, name, count) in methods {
        game.run(&format!("check({class}, {name:?}, {count})"));
    }
    assert!(game.world.reports().is_empty(), "{:?}", game.world.reports());
}

#[test]
fn so_do_the_host_s_functions() {
    let mut game = Game::new();
    game.scripts.add_function("double", |_, (number,): (u32,)| Ok(2 * number)).unwrap();
    game.scripts.add_entity_method("wave", |_, _, ()| Ok(())).unwrap();
    game.scripts.add_method("is_full", |it: &crate::Health, ()| Ok(it.hp == it.max));
    game.run(
        r#"local e = world:spawn { Health = {} }
           same(double(2, nil), 4)
           raises(function() double(1, nil, 3) end, "too many arguments: this takes 1, but got 3")
           raises(function() e:wave(1) end, "too many arguments")
           raises(function() e.Health:is_full(1) end, "too many arguments")"#,
    );
}

#[test]
fn a_method_still_serves_as_a_callback() {
    Game::new().run(
        r#"local e = world:spawn {}
           e:on("hit", e.despawn)
           e:emit("hit", 5)
           same(e.valid, false)"#,
    );
}
