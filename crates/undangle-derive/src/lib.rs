//! `#[derive(Reflect)]` and `#[derive(Event)]`. Use them through the `undangle` crate.

mod event;
mod expand;
mod input;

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
#[proc_macro_derive(Reflect, attributes(reflect))]
pub fn derive_reflect(input: TokenStream) -> TokenStream {
    let input = parse_macro_input!(input as DeriveInput);
    input::Type::parse(&input)
        .map(|parsed| expand::implementation(&parsed))
        .unwrap_or_else(syn::Error::into_compile_error)
        .into()
}

/// Makes a type that has serde's traits an event. Scripts know `TurnBegan` as "turn_began", or by
/// what `#[event(name = "...")]` says.
#[proc_macro_derive(Event, attributes(event))]
pub fn derive_event(input: TokenStream) -> TokenStream {
    let input = parse_macro_input!(input as DeriveInput);
    event::implementation(&input).unwrap_or_else(syn::Error::into_compile_error).into()
}
