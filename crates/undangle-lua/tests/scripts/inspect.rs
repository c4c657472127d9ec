//! Scripts' values as tools and replication see them.

use std::ops::ControlFlow;

use undangle::inspect::{Area, Leaf, Mention, Origin, Path, Subject};
use undangle::prelude::*;
use undangle::reflect::Value;

use crate::{Game, assert_fails};

impl Game {
    fn leaves(&self, subject: Subject) -> Vec<(Path, Leaf)> {
        let mut leaves = Vec::new();
        let collect = |path: &Path, leaf| {
            leaves.push((path.clone(), leaf));
            ControlFlow::Continue(())
        };
        self.world.visit(subject, collect).unwrap();
        leaves.sort_by_cached_key(|(path, _)| path.to_string());
        leaves
    }

    /// Lists the references in an area, each as "origin | path", in sorted order.
    fn mentions(&self, area: Area) -> Vec<String> {
        let mut lines = Vec::new();
        let collect = |mention: Mention<'_>| {
            let origin = match mention.origin() {
                Origin::State(name) => name.to_owned(),
                Origin::Callback(callback) => format!("{:?}", callback.kind),
                other => format!("{other:?}"),
            };
            lines.push(format!("{origin} | {}", mention.path()));
        };
        assert!(!self.world.search(area, usize::MAX, collect).unwrap().is_cut_short);
        lines.sort();
        lines
    }

    fn storage(&mut self) -> Subject {
        self.world.subjects().into_iter().find(|(name, _)| name == "storage").unwrap().1
    }

    fn entity(&self, global: &str) -> Entity {
        self.scripts.global(&self.world, global).unwrap()
    }
}

#[test]
fn a_visit_shows_what_a_save_would_refuse() {
    let mut game = Game::new();
    game.run(
        r#"
        world:component("Mood", { level = 1, cause = world.none })
        orc = world:spawn { Mood = {} }
        storage.ai, storage.cycle, storage.gone = print, storage, orc.Mood
        storage.odd = setmetatable({ [orc] = true, ["two words"] = {} }, {})
        orc:remove("Mood")
        orc:add("Mood")
        orc:after(1, print, { orc })
        "#,
    );
    let (orc, storage) = (game.entity("orc"), game.storage());
    let leaves = game.leaves(storage);
    let Leaf::Instance(gone) = &leaves[2].1 else { panic!("{leaves:?}") };
    assert_fails(game.world.ensure_instance(*gone), &["Mood", "was removed at test.lua"]);
    let expected = [
        ("ai".to_owned(), Leaf::Opaque("a function".into())),
        ("cycle".to_owned(), Leaf::Opaque("a table shown elsewhere".into())),
        ("gone".to_owned(), leaves[2].1.clone()),
        ("odd.(a key)".to_owned(), Leaf::Entity(orc)),
        (r#"odd["two words"]"#.to_owned(), Leaf::Empty),
        (format!("odd[entity {orc}]"), Leaf::Bool(true)),
    ];
    assert_eq!(
        Vec::from_iter(leaves.iter().map(|(path, leaf)| (path.to_string(), leaf.clone()))),
        expected
    );
    let timer = game.world.callbacks(0).next().unwrap().token;
    assert_eq!(game.leaves(Subject::Data(timer))[0].1, Leaf::Entity(orc));

    let mood = Subject::Component(orc, game.world.find_component("Mood").unwrap());
    game.world.edit(mood, &game.leaves(mood)[0].0, Value::Text("rain".into())).unwrap();
    game.world.edit(storage, &leaves[5].0, Value::Bool(false)).unwrap();
    game.run(r#"same(orc.Mood.cause, "rain") same(storage.odd[orc], false)"#);
}

#[test]
fn a_visit_takes_tables_of_any_length_and_depth() {
    let mut game = Game::new();
    game.run("for i = 1, 1000 do storage[i] = i end for _ = 1, 100000 do storage.deep = { storage.deep } end");
    let storage = game.storage();
    let leaves = game.leaves(storage);
    assert_eq!(leaves.len(), 1001);
    assert!(leaves[0].0.to_string().starts_with("(99936 levels)[1]"), "{}", leaves[0].0);
}

#[test]
fn a_script_s_component_is_exported_as_a_tree_and_imported_in_place() {
    let mut game = Game::new();
    game.run(
        r#"
        world:component("Bag", { items = {}, owner = world.none })
        source, kept, new = world:spawn { Bag = {} }, world:spawn { Bag = {} }, world:spawn {}
        source.Bag.items, source.Bag.owner = { b = { 1, 2.0 }, a = kept.Bag, [new] = true }, source
        bag, added = kept.Bag, 0
        world:on_add("Bag", function(_, value) added = added + #value.items.b end)
        "#,
    );
    let (id, source) = (game.world.find_component("Bag").unwrap(), game.entity("source"));
    assert_eq!(game.world.describe_component(id).unwrap(), "{items, owner}");
    let data = game.world.export_component(source, id).unwrap();
    for target in ["kept", "new"].map(|name| game.entity(name)) {
        game.world.import_component(target, id, &data).unwrap();
        assert_eq!(game.world.export_component(target, id).unwrap(), data);
    }
    game.run("same(bag.owner, source) same(new.Bag.items.a, bag) same(added, 2)");

    game.run("bag.items.b[3] = bag.items");
    assert_fails(game.world.export_component(game.entity("kept"), id), &["Bag.items", "128"]);
    game.run("bag.items = {} for _ = 1, 60 do bag.items = { bag.items, bag.items } end");
    assert_fails(game.world.export_component(game.entity("kept"), id), &["at most 4194304 values"]);
}

#[test]
fn visiting_a_component_of_plain_fields_leaves_no_garbage() {
    let mut game = Game::new();
    game.run(
        "world:component('Mood', { level = 1, word = 'calm' }) orc = world:spawn { Mood = {} }",
    );
    game.run("collectgarbage 'stop'");
    let mood = Subject::Component(game.entity("orc"), game.world.find_component("Mood").unwrap());
    let before = game.scripts.memory_used();
    (0..1000).for_each(|_| assert_eq!(game.leaves(mood).len(), 2));
    assert_eq!(game.scripts.memory_used(), before);
}

#[test]
fn a_search_finds_each_reference_that_scripts_can_reach_once() {
    let mut game = Game::new();
    game.run(
        r#"
        local orc = world:spawn {}
        local queue = { {}, {}, { target = orc } }
        boss, math.rival, storage.foes = orc, orc, { [orc] = true }
        hero = setmetatable({}, { __index = { foe = orc } })
        package.loaded.units = { next = function() return queue end }
        world:system("hunt", { prey = orc, run = function() return queue end })

        local function keep(kept) return function() return kept end end
        world:handler("mourn", keep { fallen = orc })
        world:every(1, keep { timed = orc })
        world:on("hit", keep { heard = orc })
        world:component("Mood")
        world:on_add("Mood", keep { hooked = orc })
        unstarted = coroutine.create(keep { later = orc })
        storage.generator = coroutine.wrap(function(...) pcall(coroutine.yield) end)
        storage.generator(1, orc)
        world:task(function(_, order)
          local shared = order.whom
          local function peek() return shared, queue end
          world:wait(1)
        end, { whom = orc })
        "#,
    );
    let expected = [
        "Listener | test.lua: local kept.heard",
        "Scripts | (systems).hunt.self.prey",
        "Scripts | _G.boss",
        "Scripts | _G.hero.(metatable).__index.foe",
        "Scripts | math.rival",
        "Scripts | test.lua: local kept.fallen",
        "Scripts | test.lua: local kept.hooked",
        "Scripts | test.lua: local kept.later",
        "Scripts | test.lua: local queue[3].target",
        "Task | data.whom",
        "Task | test.lua: local shared",
        "Timer | test.lua: local kept.timed",
        "storage | foes.(a key)",
        "storage | test.lua: local ...[2]",
    ];
    assert_eq!(game.mentions(Area::Scripts), expected);
}

#[test]
fn a_search_of_a_component_goes_into_its_code_but_not_into_what_all_share() {
    let mut game = Game::new();
    game.run(
        r#"
        world:component("Mind", { think = world.none, plan = world.none })
        local king = world:spawn {}
        local court, Plan = { king }, { patron = king }
        local function mind(memory)
          local function think() return memory, king, court, print end
          return { think = think, plan = setmetatable({ globals = _G }, Plan) }
        end
        orc = world:spawn {}
        local own = orc:add("Mind")
        for key, value in pairs(mind { foe = king }) do own[key] = value end
        "#,
    );
    let mind = Subject::Component(game.entity("orc"), game.world.find_component("Mind").unwrap());
    let expected = ["Value | test.lua: local king", "Value | test.lua: local memory.foe"];
    assert_eq!(game.mentions(Area::Value(mind)), expected);
}

#[test]
fn a_named_task_s_data_is_found_once() {
    let mut game = Game::new();
    game.run(
        "world:handler('idle', function() world:wait(1) end) world:task('idle', world:spawn {})",
    );
    let task = game.world.callbacks(0).next().unwrap().token;
    assert_eq!(game.mentions(Area::Value(Subject::Data(task))), ["Value | "]);
    assert_eq!(game.mentions(Area::Callback(task)), [""; 0]);
}

#[test]
fn a_search_stops_at_its_limit_and_takes_any_depth() {
    let mut game = Game::new();
    game.run("chain = { world:spawn {} } for _ = 1, 100000 do chain = { chain } end");
    let extent = game.world.search(Area::Scripts, 1000, |it| panic!("{it:?}")).unwrap();
    assert_eq!((extent.values, extent.is_cut_short), (1000, true));
    let mentions = game.mentions(Area::Scripts);
    assert!(mentions[0].starts_with("Scripts | _G(99939 levels)[1]"), "{mentions:?}");
}

#[test]
fn a_task_tells_where_it_waits_and_what_it_holds_also_inside_a_metamethod() {
    let mut game = Game::new();
    game.run(
        "local function nap() world:wait(1) end
        local lazy = setmetatable({}, { __index = function() pcall(nap) end })
        local function patrol()
          local post = world:spawn {}
          return lazy.value
        end
        world:task(patrol)
        world:after(1, nap)",
    );
    let tokens: Vec<_> = game.world.callbacks(0).map(|it| it.token).collect();
    let calls = game.world.waiting_calls(tokens[0]);
    let sites: Vec<_> = calls.iter().map(|call| call.site.as_str()).collect();
    assert_eq!(sites, ["test.lua:1", "test.lua:2", "test.lua:5"]);
    assert_eq!(calls[0].function, "test.lua:nap");
    assert_eq!(game.mentions(Area::Callback(tokens[0])), ["Task | test.lua: local post"]);
    assert_eq!(game.world.waiting_calls(tokens[1]), []);
}
