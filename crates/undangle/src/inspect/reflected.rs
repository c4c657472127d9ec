//! Walking and editing a Rust value.

use std::any::Any;
use std::ops::ControlFlow;

use undangle_reflect::{Fields, MAX_DEPTH, Reflect, Value, View};
use undangle_storage::{Error, Result};

use super::path::Step;
use super::{Leaf, Path};

pub(crate) type Visitor<'a> = dyn FnMut(&Path, Leaf) -> ControlFlow<()> + 'a;

pub(crate) fn walk(
    value: &dyn Reflect,
    path: &mut Path,
    visitor: &mut Visitor<'_>,
) -> ControlFlow<()> {
    if let Some(leaf) = as_leaf(value) {
        return visitor(path, leaf);
    }
    if path.0.len() >= MAX_DEPTH {
        return visitor(path, Leaf::Opaque("nested too deeply to show".to_owned()));
    }
    match value.view() {
        View::Map(_) => value.entries().into_iter().try_for_each(|(key, value)| {
            let step = match as_leaf(key) {
                Some(leaf) if !matches!(leaf, Leaf::Entity(_) | Leaf::Instance(_)) => leaf,
                other => {
                    within(path, Step::Key, |path| walk(key, path, visitor))?;
                    other.unwrap_or_else(|| Leaf::Opaque("a compound key".to_owned()))
                }
            };
            within(path, Step::Entry(step), |path| walk(value, path, visitor))
        }),
        View::Struct(fields) => walk_parts(value, Some(fields), path, visitor),
        View::Enum(shape, variant) => {
            let fields = &shape.variants()[variant];
            match fields.is_wrapper() {
                true => within(path, Step::Part(0, Some(fields.owner())), |path| {
                    value.part(0).map_or(ControlFlow::Continue(()), |it| walk(it, path, visitor))
                }),
                false => within(path, Step::Variant(fields.owner()), |path| {
                    walk_parts(value, Some(fields), path, visitor)
                }),
            }
        }
        _ => walk_parts(value, None, path, visitor),
    }
}

fn walk_parts(
    value: &dyn Reflect,
    fields: Option<&Fields>,
    path: &mut Path,
    visitor: &mut Visitor<'_>,
) -> ControlFlow<()> {
    let parts = (0..).map_while(|position| value.part(position));
    parts.enumerate().try_for_each(|(position, part)| {
        let name = fields.and_then(|fields| fields.names().get(position).copied());
        within(path, Step::Part(position, name), |path| walk(part, path, visitor))
    })
}

pub(crate) fn within<R>(path: &mut Path, step: Step, work: impl FnOnce(&mut Path) -> R) -> R {
    path.0.push(step);
    let result = work(path);
    path.0.pop();
    result
}

fn as_leaf(value: &dyn Reflect) -> Option<Leaf> {
    Some(match value.view() {
        View::Nil => Leaf::Nil,
        View::Bool(boolean) => Leaf::Bool(boolean),
        View::Int(number) => Leaf::Int(number),
        View::Float(number) if is_f32(value) => Leaf::Float32(number as f32),
        View::Float(number) => Leaf::Float(number),
        View::Text(text) => Leaf::Text(text.to_owned()),
        View::Char(letter) => Leaf::Text(letter.into()),
        View::Uid(uid) => Leaf::Text(uid.to_string()),
        View::Entity(entity) => Leaf::Entity(entity),
        View::Ref(reference) => Leaf::Instance(reference),
        View::List(0) | View::Map(0) => Leaf::Empty,
        View::Struct(fields) if fields.is_empty() => Leaf::Empty,
        View::Enum(shape, variant) if shape.variants()[variant].is_empty() => {
            Leaf::Text(shape.variants()[variant].owner().to_owned())
        }
        _ => return None,
    })
}

fn is_f32(value: &dyn Reflect) -> bool {
    value.content().map_or((value as &dyn Any).is::<f32>(), is_f32)
}

/// Replaces a leaf. The path is one that a [`walk`] of `target` gives now, so each step finds what
/// it expects.
pub(crate) fn set(mut target: &mut dyn Reflect, path: &Path, value: Value) -> Result<()> {
    for (depth, step) in (1..).zip(&path.0) {
        let part = match step {
            Step::Part(position, _) if depth == path.0.len() => {
                return target.set_part(*position, value);
            }
            Step::Part(position, _) => target.part_mut(*position),
            Step::Variant(_) => Some(target),
            Step::Entry(key) => key.as_key().and_then(|key| target.value_at_mut(&key)),
            Step::Key | Step::Metatable | Step::Variable { .. } | Step::Root(_) => None,
        };
        target = part.ok_or_else(|| Error::invalid("it cannot be written"))?;
    }
    target.set(value)
}
