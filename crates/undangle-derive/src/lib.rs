//! undangle's derives. Use them through the `undangle` crate.

mod bundle;
mod event;
mod expand;
mod game_state;
mod input;
mod query;

use proc_macro::TokenStream;
use syn::{DeriveInput, parse_macro_input};

/// Makes a struct or an enum known to scripts and tools, under its bare name. If it also has
/// serde's `Serialize` and `Deserialize`, it is saved; if it has `Clone`, it is rolled back.
///
/// Every field must be `Reflect` too. The type registers itself at link time; one with generic
/// parameters is registered by `World::register` or `register_saved`, once for each use.
///
/// | Attribute | On | Meaning |
/// |---|---|---|
/// | `#[reflect(name = "Hp")]` | the type | The name that scripts and saves use |
/// | `#[reflect(transient)]` | the type | It is left out of saves, which would otherwise fail without serde |
/// | `#[reflect(transparent)]` | a struct of one field | Scripts see that field in its place |
/// | `#[reflect(skip)]` | a field | Hides it. Where a script builds the value, it gets its `Default` |
///
/// ```
/// # use undangle::prelude::*;
/// #[derive(Reflect, Clone)]
/// #[reflect(name = "Hp")]
/// struct Health { points: u32 }
///
/// let mut world = World::new();
/// assert_eq!(world.find_component("Hp")?, world.component_id::<Health>());
///
/// let orc = world.spawn((Health { points: 10 },));
/// let snapshot = world.snapshot()?;
/// world.get_mut::<Health>(orc)?.points = 0;
/// world.roll_back(&snapshot)?;
/// assert_eq!(world.get::<Health>(orc)?.points, 10);
/// # Ok::<(), undangle::Error>(())
/// ```
#[proc_macro_derive(Reflect, attributes(reflect))]
pub fn derive_reflect(input: TokenStream) -> TokenStream {
    let input = parse_macro_input!(input as DeriveInput);
    input::Type::parse(&input)
        .map(|parsed| expand::implementation(&parsed))
        .unwrap_or_else(syn::Error::into_compile_error)
        .into()
}

/// Makes a type an event. If it has serde's traits, it also crosses to scripts and is saved while it
/// waits to be read. Scripts know `TurnBegan` as "turn_began", or by what `#[event(name = "...")]` says.
///
/// ```
/// # use undangle::prelude::*;
/// #[derive(Event)]
/// struct TurnBegan;
///
/// #[derive(Event)]
/// #[event(name = "ouch")]
/// struct Hit { damage: u32 }
///
/// assert_eq!((TurnBegan::NAME, Hit::NAME), ("turn_began", "ouch"));
/// ```
#[proc_macro_derive(Event, attributes(event))]
pub fn derive_event(input: TokenStream) -> TokenStream {
    let input = parse_macro_input!(input as DeriveInput);
    event::implementation(&input).unwrap_or_else(syn::Error::into_compile_error).into()
}

/// Makes a struct a bundle, whose fields are components. A field that derives `Bundle` too is nested.
/// So is one marked `#[bundle]`, which a tuple or a generic type needs.
///
/// The fields' types must be as public as the struct.
///
/// ```
/// # use undangle::prelude::*;
/// struct Position(f32, f32);
/// struct Health(u32);
///
/// #[derive(Bundle)]
/// struct Creature { position: Position, health: Health }
///
/// #[derive(Bundle)]
/// struct Hero { creature: Creature, title: String }
///
/// let mut world = World::new();
/// let creature = Creature { position: Position(0.0, 0.0), health: Health(9) };
/// let hero = world.spawn(Hero { creature, title: "Sir".into() });
/// assert_eq!(world.get::<Health>(hero)?.0, 9);
/// assert_eq!(world.remove::<Creature>(hero)?.health.0, 9);
/// # Ok::<(), undangle::Error>(())
/// ```
#[proc_macro_derive(Bundle, attributes(bundle))]
pub fn derive_bundle(input: TokenStream) -> TokenStream {
    let input = parse_macro_input!(input as DeriveInput);
    bundle::implementation(&input).unwrap_or_else(syn::Error::into_compile_error).into()
}

/// Makes a struct a term of queries. Each field is a term's item, and may be another such struct.
/// For the term `Has<T>`, write `#[has(T)]` on a `bool`.
///
/// The fields' types must be as public as the struct.
///
/// ```
/// # use undangle::prelude::*;
/// struct Position(f32);
/// struct Velocity(f32);
/// struct Boost(f32);
///
/// #[derive(Query)]
/// struct Mover<'a> {
///     position: &'a mut Position,
///     velocity: &'a Velocity,
///     boost: Option<&'a Boost>,
/// }
///
/// let mut world = World::new();
/// let car = world.spawn((Position(0.0), Velocity(1.0), Boost(3.0)));
/// for mover in world.query::<Mover>() {
///     mover.position.0 += mover.velocity.0 * mover.boost.map_or(1.0, |boost| boost.0);
/// }
/// assert_eq!(world.get::<Position>(car)?.0, 3.0);
/// # Ok::<(), undangle::Error>(())
/// ```
#[proc_macro_derive(Query, attributes(has))]
pub fn derive_query(input: TokenStream) -> TokenStream {
    let input = parse_macro_input!(input as DeriveInput);
    query::implementation(&input).unwrap_or_else(syn::Error::into_compile_error).into()
}

/// Makes an enum without fields a set of game states, which also needs `Clone` and `Copy`. A game
/// begins in the first variant, or in the one marked `#[default]`. The trait has an example.
#[proc_macro_derive(GameState, attributes(default))]
pub fn derive_game_state(input: TokenStream) -> TokenStream {
    let input = parse_macro_input!(input as DeriveInput);
    game_state::implementation(&input).unwrap_or_else(syn::Error::into_compile_error).into()
}
