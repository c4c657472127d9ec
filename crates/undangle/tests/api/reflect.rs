use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use undangle::ErrorKind;
use undangle::Reflect;
use undangle::dynamic::{DynamicBundle, Extension};
use undangle::prelude::*;
use undangle::reflect::{Value, View};

use crate::assert_fails;

#[derive(Reflect, Serialize, Deserialize, Debug, PartialEq)]
enum Plan {
    Idle,
    Chase(Entity),
    Patrol(i8, i8),
    Guard { post: Option<Ref<u8>> },
}

#[derive(Reflect, Serialize, Deserialize, Debug, PartialEq)]
#[reflect(name = "Mind")]
struct Brain {
    plans: Vec<Plan>,
    r#type: String,
    weights: [f32; 2],
    #[reflect(skip)]
    #[serde(skip)]
    cache: BTreeMap<u8, u8>,
}

struct Owner;

impl Extension for Owner {}

fn map<const N: usize>(entries: [(&str, Value); N]) -> Value {
    Value::Map(entries.map(|(name, value)| (Value::Text(name.into()), value)).into())
}

fn brain(world: &mut World) -> Brain {
    let post = world.spawn((1_u8,));
    let guard = Plan::Guard { post: world.reference(post).ok() };
    let plans = vec![Plan::Idle, Plan::Chase(post), Plan::Patrol(1, -1), guard];
    Brain { plans, r#type: "é".into(), weights: [0.5, 2.0], cache: BTreeMap::new() }
}

#[test]
fn reflection_and_serde_agree_and_round_trip() {
    let brain = brain(&mut World::new());
    let value = Value::copy_of(&brain).unwrap();
    assert_eq!(Value::from_serde(&brain).unwrap(), value);
    assert_eq!(Brain::from_value(value.clone()).unwrap(), brain);
    assert_eq!(value.into_serde::<Brain>().unwrap(), brain);
}

#[test]
fn references_survive_serdes_buffering() {
    #[derive(Serialize, Deserialize, Debug, PartialEq)]
    #[serde(untagged)]
    enum Loose {
        Number(u8),
        Threats(EntityMap<EntitySet>),
    }
    let orc = World::new().spawn(());
    let loose = Loose::Threats(EntityMap::from_iter([(orc, EntitySet::from_iter([orc]))]));
    assert_eq!(Value::from_serde(&loose).unwrap().into_serde::<Loose>().unwrap(), loose);
}

#[test]
fn a_handle_does_not_serialise_elsewhere() {
    let brain = brain(&mut World::new());
    assert!(serde_json::to_string(&brain).unwrap_err().to_string().contains("outside its world"));
    assert!(serde_json::from_str::<Entity>("1").is_err());
}

#[test]
fn a_bad_value_is_named_by_its_path_and_changes_nothing() {
    let mut world = World::new();
    let mut brain = brain(&mut world);
    let before = Value::copy_of(&brain).unwrap();
    let plans = |plan| map([("plans", Value::List(vec![Value::Text("Idle".into()), plan]))]);
    let patrol = map([("Patrol", Value::List(vec![Value::Int(0), Value::Int(200)]))]);
    let cases = [
        (plans(patrol), "plans[2].Patrol[2]: expected a whole number from -128 to 127, got 200"),
        (plans(Value::Text("Chase".into())), "plans[2].Chase: it has no default"),
        (plans(Value::Text("Idel".into())), r#"variant "Idel"; did you mean "Idle"?"#),
        (map([("weights", Value::List(vec![Value::Float(1e300)]))]), "weights[1]: expected an f32"),
        (map([("weights", Value::List(vec![]))]), "expected 2 elements, got 0"),
        (map([("cache", Value::Nil)]), r#"unknown Mind field "cache""#),
    ];
    for (value, message) in cases {
        let error = brain.set(value).unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
    assert_eq!(Value::copy_of(&brain).unwrap(), before);
}

#[test]
fn given_fields_go_over_the_default_at_every_level() {
    #[derive(Reflect, Debug, PartialEq)]
    struct Scaled {
        scale: glam::Vec2,
        layer: u8,
    }
    impl Default for Scaled {
        fn default() -> Self {
            Self { scale: glam::Vec2::ONE, layer: 9 }
        }
    }
    let built = Scaled::from_value(map([("scale", map([("x", Value::Int(3))]))])).unwrap();
    assert_eq!(built, Scaled { scale: glam::vec2(3.0, 1.0), layer: 9 });
}

#[test]
fn names_are_unique() {
    mod twin {
        #[derive(undangle::Reflect)]
        pub struct Twin;
    }
    #[derive(Reflect)]
    struct Twin;

    let mut world = World::new();
    assert_eq!(world.find_component("Mind").unwrap(), world.component_id::<Brain>());
    assert_fails(world.find_component("Twin"), ErrorKind::Duplicate, &["twin::Twin", "rename"]);
    assert_fails(world.register::<Vec<twin::Twin>>("Mind"), ErrorKind::Duplicate, &["Brain"]);
    let owner = world.add_extension(Arc::new(Owner));
    assert_fails(world.define_component("Mind", owner), ErrorKind::Duplicate, &["Brain"]);

    let ids: Vec<_> =
        (0..5000).map(|n| world.define_component(&format!("C{n}"), owner).unwrap()).collect();
    let mut bundle = DynamicBundle::new();
    ids.iter().zip(0..).for_each(|(&id, key)| bundle.add_key(owner, id, key));
    let entity = world.spawn_dynamic(bundle).unwrap();
    assert!(ids.iter().zip(0..).all(|(&id, key)| world.key(entity, id) == Some(key)));
}

#[test]
fn a_dynamic_bundle_must_fit_its_components() {
    let mut world = World::new();
    let mind = world.find_component("Mind").unwrap();
    let (mut wrong_type, mut key) = (DynamicBundle::new(), DynamicBundle::new());
    wrong_type.add_value(mind, Box::new(1_u8));
    let [owner, intruder] = [(); 2].map(|()| world.add_extension(Arc::new(Owner)));
    key.add_key(owner, mind, 1);
    let mut forged = DynamicBundle::new();
    forged.add_key(intruder, world.define_component("Owned", owner).unwrap(), 1);
    assert_fails(
        world.spawn_dynamic(forged),
        ErrorKind::Invalid,
        &["Owned is another extension's"],
    );
    assert_fails(world.spawn_dynamic(wrong_type), ErrorKind::Invalid, &["not a Mind"]);
    assert_fails(world.spawn_dynamic(key), ErrorKind::Invalid, &["not a Mind"]);
    assert!(world.is_empty());
}

#[test]
fn a_component_is_copied_where_a_value_is_wanted_and_referred_to_elsewhere() {
    #[derive(Reflect, serde::Deserialize, Debug, PartialEq)]
    struct Weight(u8);
    #[derive(Reflect, serde::Deserialize, Debug, PartialEq)]
    struct Spot {
        x: i8,
    }
    #[derive(serde::Deserialize)]
    struct Scales(Ref<Weight>);

    let mut world = World::new();
    let crate_ = world.spawn((Weight(3), Spot { x: -1 }));
    world.find_component("Spot").unwrap();
    let (weight, spot) =
        (world.reference::<Weight>(crate_).unwrap(), world.reference::<Spot>(crate_).unwrap());
    let given = Value::List([weight.into(), spot.into(), weight.into()].map(Value::Ref).into());
    let read: (Weight, Option<Spot>, Scales) = given.clone().read(&world).unwrap();
    assert_eq!((read.0, read.1, read.2.0), (Weight(3), Some(Spot { x: -1 }), weight));

    world.despawn(crate_).unwrap();
    assert_fails(given.read::<(Weight, Spot, Scales)>(&world), ErrorKind::Dead, &["was despawned"]);
}

#[test]
fn a_derived_event_is_named_after_its_type_or_as_given() {
    #[derive(Event, serde::Serialize, serde::Deserialize)]
    struct TurnBegan;
    #[derive(Event, serde::Serialize, serde::Deserialize)]
    #[event(name = "ouch")]
    struct Hurt;
    assert_eq!([TurnBegan::NAME, Hurt::NAME], ["turn_began", "ouch"]);
}

#[test]
fn the_trait_hides_no_method_of_std_s_collections() {
    let mut counts = BTreeMap::<u8, Box<Vec<u8>>>::new();
    counts.entry(1).or_default().push(2);
    assert_eq!(counts.get_mut(&1).unwrap().pop(), Some(2));
    assert!(matches!(Reflect::view(&counts), View::Map(1)));
}

#[test]
fn a_name_that_scripts_could_not_reach_is_refused() {
    let outcome = World::new().register::<Vec<u8>>("name");
    assert_fails(outcome, ErrorKind::Invalid, &["capital letter", "\"name\""]);
}

mod with_the_prelude_alone {
    use undangle::prelude::*;

    #[derive(Reflect)]
    struct Camera {
        zoom: f32,
    }

    impl Camera {
        fn view(&self) -> f32 {
            self.zoom
        }
    }

    #[test]
    fn reflection_hides_no_method_of_a_games_own() {
        let boxed = Box::new(Camera { zoom: 2.0 });
        assert_eq!(boxed.view(), 2.0);
    }
}
