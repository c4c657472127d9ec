//! The types of reflected Rust values, as `api/proxy` shows them to scripts.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;
use undangle::reflect::{Enum, Fields, Kind, Schema};

use super::additions::Additions;
use super::classes::{ClassNames, Field, Record};
use super::syntax::{self, ANY};

/// Whether a value is read or given. A script may give more than it reads: fields left out, a list
/// for a set, a variant by its name.
#[derive(Clone, Copy, PartialEq)]
enum Use {
    Read,
    Given,
}

pub(super) struct RustTypes<'a> {
    names: ClassNames,
    additions: &'a Additions,
    classes: FxHashMap<Schema, String>,
    undeclared: VecDeque<(Schema, String)>,
    /// The transparent types without a name that are being spelt out, which may contain themselves.
    open: Vec<Schema>,
}

impl<'a> RustTypes<'a> {
    pub(super) fn new(names: ClassNames, additions: &'a Additions) -> Self {
        let (classes, undeclared, open) = Default::default();
        Self { names, additions, classes, undeclared, open }
    }

    /// Returns the type's class.
    pub(super) fn add(&mut self, name: &str, schema: Schema) -> String {
        let class = self.classes.entry(schema).or_insert_with(|| {
            let class = self.names.claim(name);
            self.undeclared.push_back((schema, class.clone()));
            class
        });
        class.clone()
    }

    /// Declares the types that were added, and the structs and enums inside them.
    pub(super) fn declare(mut self) -> String {
        let mut text = String::new();
        while let Some((schema, class)) = self.undeclared.pop_front() {
            let methods = self.additions.methods_of(schema.id());
            text += &match schema.kind() {
                Kind::Struct(names, types) => {
                    Record { fields: self.fields(names, &types), methods }.declare(&class)
                }
                Kind::Enum(shape, types) => {
                    let object = Record { fields: self.variants(shape, &types), methods };
                    declare_enum(&class, shape, object)
                }
                _ => {
                    let read = self.spell_out(schema, Use::Read);
                    let given = self.spell_out(schema, Use::Given);
                    format!("\n---@alias {class} {read}\n---@alias {class}.given {given}\n")
                }
            };
        }
        text
    }

    fn fields(&mut self, names: &Fields, types: &[Schema]) -> Vec<Field> {
        let field = |(position, &ty): (usize, &Schema)| Field {
            key: match names.names().get(position) {
                Some(name) => syntax::key(name),
                None => format!("[{}]", position + 1),
            },
            read: self.type_of(ty, Use::Read),
            given: self.type_of(ty, Use::Given),
        };
        types.iter().enumerate().map(field).collect()
    }

    /// Lists each variant as a field of the enum's object, which is nil unless it is the current one.
    fn variants(&mut self, shape: &Enum, types: &[Vec<Schema>]) -> Vec<Field> {
        let variant = |(variant, types): (&Fields, &Vec<Schema>)| {
            let mut fields = self.fields(variant, types);
            let (read, given) = if variant.is_empty() {
                ("true".to_owned(), "table".to_owned())
            } else if variant.is_wrapper() {
                let content = fields.remove(0);
                (content.read, content.given)
            } else {
                let entry = |it: Field| ((it.key.clone(), it.read), (it.key + "?", it.given));
                let (read, given): (Vec<_>, Vec<_>) = fields.into_iter().map(entry).unzip();
                (syntax::table(&read), syntax::table(&given))
            };
            Field { key: syntax::key(variant.owner()), read: syntax::optional(&read), given }
        };
        shape.variants().iter().zip(types).map(variant).collect()
    }

    fn type_of(&mut self, schema: Schema, usage: Use) -> String {
        let (class, is_enum) = match (schema.kind(), self.classes.get(&schema)) {
            (Kind::Struct(fields, _), _) => (self.add(fields.owner(), schema), false),
            (Kind::Enum(shape, _), _) => (self.add(shape.name(), schema), true),
            (Kind::Transparent(_), Some(alias)) => (alias.clone(), false),
            _ => return self.spell_out(schema, usage),
        };
        match usage {
            Use::Given => format!("{class}.given|{class}"),
            Use::Read if is_enum => format!("{class}.value"),
            Use::Read => class,
        }
    }

    fn spell_out(&mut self, schema: Schema, usage: Use) -> String {
        if self.open.contains(&schema) {
            return ANY.to_owned();
        }
        self.open.push(schema);
        let ty = match schema.kind() {
            Kind::Bool => "boolean".to_owned(),
            Kind::Int => "integer".to_owned(),
            Kind::Float => "number".to_owned(),
            Kind::Text | Kind::Uid => "string".to_owned(),
            Kind::Entity => "Entity".to_owned(),
            Kind::Ref(target) => {
                let known = self.classes.iter().find(|(schema, _)| schema.id() == target);
                known.map_or(ANY, |(_, class)| class).to_owned()
            }
            Kind::Option(content) => syntax::optional(&self.type_of(content, usage)),
            Kind::Transparent(content) => self.type_of(content, usage),
            Kind::List(element) => syntax::list(&self.type_of(element, usage)),
            Kind::Tuple(elements) => {
                let types: Vec<_> = elements.iter().map(|&it| self.type_of(it, usage)).collect();
                syntax::tuple(&types)
            }
            Kind::Map(key, value) => {
                syntax::map(&self.type_of(key, usage), &self.type_of(value, usage))
            }
            Kind::Set(member) => {
                let member = self.type_of(member, usage);
                match usage {
                    Use::Read => syntax::map(&member, "boolean"),
                    Use::Given => syntax::map(&member, "boolean") + "|" + &syntax::list(&member),
                }
            }
            _ => ANY.to_owned(),
        };
        self.open.pop();
        ty
    }
}

/// Declares an enum. As a component it is an object.
/// As a field, `.value`, it is one only if its variant has fields.
fn declare_enum(class: &str, shape: &Enum, mut object: Record) -> String {
    let names = syntax::one_of(shape.variants().iter().map(Fields::owner));
    let (bare, filled): (Vec<_>, Vec<_>) = shape.variants().iter().partition(|it| it.is_empty());
    let mut value: Vec<String> = bare.iter().map(|it| syntax::quoted(it.owner())).collect();
    value.extend(filled.first().map(|_| class.to_owned()));
    let aliases = format!(
        "\n---@alias {class}.value {}\n---@alias {class}.given {names}|{class}.table\n",
        value.join("|")
    );

    let as_table = object.declare_given(&format!("{class}.table"));
    object.fields.push(Field { key: "variant".to_owned(), read: names, given: String::new() });
    object.declare_instance(class) + &as_table + &aliases
}
