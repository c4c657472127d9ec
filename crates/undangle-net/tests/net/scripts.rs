//! Scripts take part through the world alone.

use undangle::Rng;
use undangle::prelude::*;
use undangle::reflect::Value;
use undangle_lua::Scripts;
use undangle_net::{Client, Protocol};

use crate::game::*;
use crate::refusals::damage;

const SHARED: &str = r#"
    world:component("Health", { hp = 10, wounds = {} })
    world:component("Target", { entity = world.none, health = world.none })
"#;

fn scripted(seed: u64, source: &str) -> (World, Scripts) {
    let mut world = World::with_seed(seed);
    world.set_report_handler(|_| {});
    let scripts = Scripts::new(&mut world).unwrap();
    scripts.run(&mut world, "shared.lua", source).unwrap();
    (world, scripts)
}

fn protocol() -> Protocol {
    Protocol::new("scripted")
        .component("Health")
        .component("Target")
        .component("Position")
        .server_event("hurt")
        .client_event("hit")
}

struct Scripted {
    game: Game,
    on_server: Scripts,
    on_client: Scripts,
}

impl Scripted {
    fn new() -> Self {
        let ((world, on_server), (view, on_client)) = (scripted(1, SHARED), scripted(2, SHARED));
        let mut game = Game::with(world, protocol());
        game.join_with(view);
        Self { game, on_server, on_client }
    }

    /// Gives the bytes that the server sends for it.
    #[track_caller]
    fn server(&mut self, source: &str) -> usize {
        self.on_server.run(&mut self.game.world, "server.lua", source).unwrap();
        self.game.tick()
    }

    #[track_caller]
    fn client(&mut self, source: &str) {
        self.on_client.run(self.game.view(0), "client.lua", source).unwrap();
    }
}

#[test]
fn a_scripts_writes_arrive_at_any_depth_and_nothing_else_is_sent() {
    let mut play = Scripted::new();
    play.server(
        r#"orc = world:spawn { uid = "orc", Replicated = {}, Health = {}, Position = {} }"#,
    );
    play.client(r#"orc = world:find("orc") health = orc.Health assert(health.hp == 10)"#);
    assert_eq!(play.server("orc.Health.hp = 10"), 0);

    play.server("orc.Health.hp = 2.5 orc.Health.wounds.arm = { 1, 2 } orc.Position.x = 4");
    play.client("assert(health.hp == 2.5 and health.wounds.arm[2] == 2 and orc.Position.x == 4)");

    play.server(r#"orc:remove("Health")"#);
    play.client("assert(orc.Health == nil and not world:valid(health))");
}

#[test]
fn a_scripts_references_wait_for_their_targets() {
    let mut play = Scripted::new();
    play.server(
        r#"deer = world:spawn { Health = { hp = 3 } }
        world:spawn { Replicated = {}, Target = { entity = deer, health = deer.Health } }"#,
    );
    play.client(r#"_, target = world:query("Target"):first()"#);
    for _ in 0..2 {
        play.client(
            r#"assert(target.entity.state == "unloaded" and not world:valid(target.health))"#,
        );
        play.server(r#"deer:add("Replicated")"#);
        play.client("assert(target.health == target.entity.Health and target.health.hp == 3)");
        play.server(r#"deer:remove("Replicated")"#);
    }
    play.server("deer:despawn()");
    play.client(r#"assert(target.entity.state == "dead" and not world:valid(target.health))"#);
}

#[test]
fn scripts_decide_who_sees_what_and_exchange_events() {
    let mut play = Scripted::new();
    play.client(
        r#"world:on_any("client_joined", function(own)
            me = own
            world:emit("hit", { whom = world:query("Health"):first(), by = 4 })
        end)
        world:on_any("hurt", function(whom, data) heard = { whom.Health.hp, data.attacker } end)"#,
    );
    play.on_server
        .run(
            &mut play.game.world,
            "server.lua",
            r#"world:on_any("client_joined", function(client)
                world:spawn { Replicated = {}, Concealed = {}, Health = {} }:link("VisibleTo", client)
            end)
            world:on_any("hit", function(client, data)
                assert(client.RemoteClient.id == 0)
                data.whom.Health.hp = data.whom.Health.hp - data.by
                data.whom:emit("hurt", { attacker = client })
            end)"#,
        )
        .unwrap();
    play.game.settle();
    play.client("assert(heard[1] == 6 and heard[2] == me)");
}

#[test]
fn keys_that_lua_cannot_hold_fail_the_listener_and_nothing_more() {
    let mut play = Scripted::new();
    play.server(r#"hits = 0 world:on_any("hit", function() hits = hits + 1 end)"#);
    for key in [Value::Nil, Value::Float(f64::NAN), Value::Int(1)] {
        let data = Value::Map(vec![(key, Value::Bool(true))]);
        play.game.view(0).emit_dynamic(Scope::World, "hit", &data).unwrap();
        play.game.tick();
    }
    play.server("assert(hits == 1)");
}

#[test]
fn a_component_with_other_fields_is_refused_by_name() {
    let ((world, _on_server), (view, _on_client)) =
        (scripted(1, SHARED), scripted(2, &SHARED.replace("hp", "life")));
    let mut game = Game::with(world, protocol());
    game.join_with(view);
    assert_mentions(game.try_tick().unwrap_err(), r#"the component "Health" is `{hp, wounds}` on"#);
}

#[test]
fn values_that_no_script_could_have_sent_are_refused_or_harmless() {
    let (mut world, scripts) = scripted(1, SHARED);
    let (health, orc) = (world.find_component("Health").unwrap(), world.spawn(()));
    let field = |name: &str, value| Value::Fields(vec![(name.into(), value)]);
    let keyed = |key| field("wounds", Value::Map(vec![(key, Value::Int(1))]));
    let values = [
        Value::Nil,
        Value::Int(1),
        Value::List(vec![Value::Nil; 9]),
        Value::Fields(vec![("hp".into(), Value::Int(1)); 9]),
        field("mana", Value::Int(1)),
        field("hp", Value::Int(i128::MAX)),
        field("hp", Value::Bytes(vec![0xff])),
        field("hp", Value::Some(Box::new(Value::Nil))),
        field("hp", field("inner", Value::Nil)),
        keyed(Value::Nil),
        keyed(Value::Float(f64::NAN)),
        keyed(Value::List(Vec::new())),
    ];
    for value in values {
        let before = world.checksum().unwrap();
        if world.import_component(orc, health, &value).is_err() {
            assert_eq!(world.checksum().unwrap(), before, "{value:?}");
        }
        let read = r#"for _, it in world:each("Health") do for _ in pairs(it) do end end"#;
        scripts.run(&mut world, "read.lua", read).unwrap();
    }
}

#[test]
fn damaged_script_components_never_panic() {
    let mut play = Scripted::new();
    play.game.tick();
    play.game.disconnect(0);
    play.game.connect(0);
    let Player { world: view, client, is_stalled, .. } = &mut play.game.players[0];
    let greeting = client.send(view);
    *is_stalled = true;
    play.game.server.receive(&mut play.game.world, 0, &greeting);
    play.server(
        r#"deer = world:spawn { Replicated = {}, Health = { wounds = { 1, { leg = 0.1 } } } }
        deer:add("Target", { entity = { [deer] = true }, health = deer.Health })"#,
    );
    play.server(r#"deer.Health.hp = "none" deer:emit("hurt", { by = deer })"#);

    let (mut rng, mut refused) = (Rng::new(1), 0);
    for _ in 0..300 {
        let (mut view, _scripts) = scripted(2, SHARED);
        let mut client = Client::new(&mut view, &protocol()).unwrap();
        let bytes = damage(&play.game.players[0].unread, greeting.len(), &mut rng);
        refused += usize::from(client.receive(&mut view, &bytes).is_err());
        view.check_invariants();
    }
    assert!((60..290).contains(&refused), "{refused} were refused");
}
