//! Saves whose classes have other names in the scripts that load them.

use crate::release::Release;

const LIBRARY: &str = "
    local Object = {}
    Object.__index = Object
    function Object:extend()
      local class = setmetatable({}, self)
      class.__index = class
      function class.make() return setmetatable({ hp = 3 }, class) end
      return class
    end
    return Object";

fn plain() -> Release {
    let main = "local Unit = { speed = 1, made = 0 }
                Unit.__index = Unit
                function Unit:describe() return 'hp ' .. self.hp end
                function Unit:hurt() self.hp = self.hp - 1 end
                function class() return Unit end
                world:on('new_game', function()
                  Unit.made = 1
                  hero, heir = setmetatable({ hp = 3 }, Unit), setmetatable({}, { __index = Unit })
                end)";
    Release::of(&[("main.lua", main)])
}

fn renamed() -> Release {
    plain().edited("Unit", "Actor").edited("speed = 1", "speed = 2")
}

const IS_UNDER_NEW_CLASS: &str = "same(getmetatable(hero), class()) assert(hero.speed == 2 and heir.speed == 2 and hero.made == 1)";

#[test]
fn a_renamed_class_is_known_by_its_methods() {
    renamed().restoring(&plain().saved()).play(IS_UNDER_NEW_CLASS);
    plain().start(1, None).reload(&renamed()).play(IS_UNDER_NEW_CLASS);
}

#[test]
fn a_class_from_a_library_is_found_in_a_renamed_file() {
    let main = "local Orc = require 'orc'
                function class() return Orc end
                world:on('new_game', function() hero = Orc.make() end)";
    let orc = "local Orc = require('object'):extend()
               Orc.speed = 1
               function Orc:describe() return self.hp end
               return Orc";
    let old = Release::of(&[("main.lua", main), ("orc.lua", orc), ("object.lua", LIBRARY)]);
    let new = old.moved("orc.lua", "grunt.lua").edited("Orc", "Grunt").edited("'orc'", "'grunt'");
    let new = new.edited("speed = 1", "speed = 2");
    new.restoring(&old.saved()).play("same(getmetatable(hero), class()) same(hero.speed, 2)");

    // What the library gives to every class does not tell which this is.
    let other = new.edited("describe() return self.hp", "fly() return 'up'");
    other.assert_refuses(&old.saved(), &["the class", "Orc"]);
}

#[test]
fn a_class_without_a_sure_match_is_refused_until_a_migration_says_what_to_do() {
    let (save, edited) = (plain().saved(), renamed().edited("'hp ' ..", "'health ' .. 1 +"));
    edited.assert_refuses(&save, &[r#"save:rename_function("main.lua: Unit", its new name)"#]);
    for step in [
        "save:rename_function('main.lua: Unit', 'main.lua: Actor')",
        "save:rename_function('main.lua:Unit.describe', 'main.lua:Actor.describe')",
    ] {
        let session = edited.migrating(step).restoring(&save).play(IS_UNDER_NEW_CLASS);
        session.play("same(hero:describe(), 'health 4')");
    }
    let misspelt = edited.migrating("save:rename_function('main.lua: Unit', 'main.lua: Acter')");
    misspelt.assert_refuses(&save, &[r#"no class "main.lua: Acter""#]);
    let cancelled = edited.migrating("save:cancel('main.lua: Unit')");
    cancelled.restoring(&save).play("same(getmetatable(hero), nil) same(hero.hp, 3)");
}

#[test]
fn a_class_without_methods_needs_a_migration() {
    let main = "Kinds = { goblin = { hp = 3 } }
                world:on('new_game', function() foe = setmetatable({}, { __index = Kinds.goblin }) end)";
    let old = Release::of(&[("main.lua", main)]);
    let new = old.edited("goblin", "imp").edited("hp = 3", "hp = 4");
    new.assert_refuses(&old.saved(), &[r#"the class "Kinds.goblin""#]);
    let remedied = new.migrating("save:rename_function('Kinds.goblin', 'Kinds.imp')");
    remedied.restoring(&old.saved()).play("same(foe.hp, 4)");
}
