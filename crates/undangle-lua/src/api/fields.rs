//! The fast form of a loop: `q:fields("Position.x", ...)` yields plain values, and `q:set(e, ...)`
//! writes them back in one call. Both name the entity, and are checked like everything else.

use std::cell::OnceCell;

use smallvec::SmallVec;
use undangle::dynamic::{ComponentId, Row};
use undangle::reflect::{Fields, Value, View};
use undangle::{Entity, Error, Reflect, Result, World};

use super::{check, components, convert, instances, proxy};
use crate::state::mode::Mode;
use crate::state::parts::Change;
use crate::state::place::{Place, Root, Step};
use crate::state::{Anchor, Bindings, Number, Stack, Val};

/// The most components or fields that a query can yield.
pub(super) const MAX_TERMS: usize = 12;

/// One field of a component, at any depth.
pub(super) struct Field {
    pub(super) component: ComponentId,
    /// As the script wrote it, such as `Transform.pos.x`.
    pub(super) path: String,
    /// For a Rust component: the struct and the position at each step, found from the first value met.
    steps: OnceCell<SmallVec<[(&'static Fields, usize); 3]>>,
}

impl Field {
    pub(super) fn parse(stack: &mut Stack<'_>, world: &mut World, at: usize) -> Result<Self> {
        let path = check::text(stack, at, "a field")?;
        let (name, rest) = path.split_once('.').ok_or_else(|| {
            Error::invalid(format_args!("a field is written like \"Position.x\", not {path:?}"))
        })?;
        let name = stack.string(name);
        let component = components::named(stack, world, name)?;
        if world.reflected_type(component).is_none() {
            let (all, field) = (&stack.bindings().script_components, stack.string(rest));
            instances::ensure_field(stack, &*all.get(world, component)?, field)?;
        }
        Ok(Self::new(component, path))
    }

    pub(super) fn new(component: ComponentId, path: &str) -> Self {
        Self { component, path: path.to_owned(), steps: OnceCell::new() }
    }

    /// Returns the path after the component's name.
    pub(super) fn inner_path(&self) -> &str {
        self.path.split_once('.').map_or("", |(_, rest)| rest)
    }

    #[cold]
    fn find_steps(&self, mut value: &dyn Reflect) -> Result<&[(&'static Fields, usize)]> {
        let mut steps = SmallVec::new();
        for name in self.inner_path().split('.') {
            let View::Struct(fields) = value.view() else { return Err(self.bad_path()) };
            let key = name.parse().map_or_else(|_| Value::Text(name.to_owned()), Value::Int);
            let position = fields.position_of_key(&key)?;
            value = value.part(position).ok_or_else(|| self.bad_path())?;
            steps.push((fields, position));
        }
        Ok(self.steps.get_or_init(|| steps))
    }

    #[inline(always)]
    fn get<'w>(&self, world: &World, row: Row<'w>) -> Result<&'w dyn Reflect> {
        let missing = || components::missing(world, row.entity(), self.component);
        let root = world.try_reflect_in(row, self.component).ok_or_else(missing)?;
        let steps = if let Some(known) = self.steps.get() { known } else { self.find_steps(root)? };
        steps.iter().try_fold(root, |value, &(_, at)| value.part(at)).ok_or_else(|| self.bad_path())
    }

    /// The field of a Rust component, if that is a number.
    #[inline(always)]
    pub(super) fn number(&self, world: &World, row: Row<'_>) -> Option<Number> {
        self.get(world, row).ok()?.view().as_number()
    }

    /// Pushes the field's value. One that has parts comes as a copy.
    #[inline(always)]
    pub(super) fn push<'s>(
        &self,
        stack: &mut Stack<'s>,
        world: &World,
        row: Row<'_>,
    ) -> Result<Val<'s>> {
        if let Some(key) = row.key(self.component) {
            return stack.build(|stack| {
                let instance = stack.anchored_table(Anchor::from_key(key));
                Ok(stack.get_field(instance, self.inner_path()))
            });
        }
        let value = self.get(world, row)?;
        match convert::push_leaf(stack, world, value.view())? {
            Some(plain) => Ok(plain),
            None => convert::push_value(stack, world, &Value::copy_of(value)?),
        }
    }

    /// Writes to a Rust component, and returns what was there.
    fn replace(
        &self,
        stack: &mut Stack<'_>,
        world: &mut World,
        entity: Entity,
        new: Value,
    ) -> Result<Value> {
        let old = Value::copy_of(self.get(world, world.row(entity).expect("it is alive"))?)?;
        let root = Place::new(Root::Component(world.reference_dynamic(entity, self.component)?));
        let steps = self.steps.get().into_iter().flatten();
        let place = steps.fold(root, |place, &(fields, at)| place.join(&[Step::Field(fields, at)]));
        proxy::apply(stack, world, &place, Change::Whole(None), |world| {
            place.set(world, new).map_err(|error| error.in_field(&self.path))
        })?;
        Ok(old)
    }

    /// Puts one number in place of another. If it declines, as it does until [`get`](Self::get) has
    /// found the steps, it has changed nothing.
    #[inline(always)]
    fn replace_number(&self, world: &mut World, entity: Entity, new: Number) -> Option<Number> {
        let mut steps = self.steps.get()?.iter();
        let root = world.try_reflect_component_mut(entity, self.component)?;
        let field = steps.try_fold(root, |value, &(_, at)| value.part_mut(at))?;
        field.view().as_number().filter(|_| field.try_set_number(new))
    }

    #[cold]
    fn bad_path(&self) -> Error {
        Error::invalid(format_args!(
            "{:?} must lead through structs only, none of them nil",
            self.path
        ))
    }
}

#[inline(never)]
pub(super) fn push_all(
    stack: &mut Stack<'_>,
    world: &World,
    fields: &[Field],
    row: Row<'_>,
) -> Result<()> {
    fields.iter().try_for_each(|field| field.push(stack, world, row).map(drop))
}

/// Writes values to the first of the fields that have been chosen: all of them or none.
#[inline(always)]
pub(super) fn set(
    stack: &mut Stack<'_>,
    world: &mut World,
    entity: Entity,
    chosen: &[Field],
    values: &[Val<'_>],
) -> Result<()> {
    let fields = chosen.get(..values.len()).ok_or_else(|| {
        let (given, chosen) = (values.len(), chosen.len());
        Error::invalid(format_args!("there are {given} values, but q:fields chose {chosen}"))
    })?;
    let numbers = fields.iter().zip(values).map(|(field, &value)| (field, stack.as_number(value)));
    let is_done = set_numbers(stack.bindings(), world, entity, numbers);
    if is_done { Ok(()) } else { set_values(stack, world, entity, fields, values) }
}

/// Writes numbers to Rust's numbers, which is the common case. If it declines, it has changed nothing.
#[inline(always)]
pub(super) fn set_numbers<'f>(
    bindings: &Bindings,
    world: &mut World,
    entity: Entity,
    numbers: impl Iterator<Item = (&'f Field, Option<Number>)> + Clone,
) -> bool {
    let components = numbers.clone().map(|(field, _)| field.component);
    if bindings.mode.get() != Mode::Play || !bindings.parts.are_untracked(entity, components) {
        return false;
    }
    let mut replaced = SmallVec::<[(&Field, Number); MAX_TERMS]>::new();
    for (field, new) in numbers {
        let Some(old) = new.and_then(|new| field.replace_number(world, entity, new)) else {
            for (field, old) in replaced.into_iter().rev() {
                field.replace_number(world, entity, old);
            }
            return false;
        };
        replaced.push((field, old));
    }
    true
}

/// Writes any values: all of them or none.
#[inline(never)]
fn set_values(
    stack: &mut Stack<'_>,
    world: &mut World,
    entity: Entity,
    fields: &[Field],
    values: &[Val<'_>],
) -> Result<()> {
    // Only a Rust field can refuse a value, so those go first, and are undone if one does.
    let mut replaced = SmallVec::<[(&Field, Value); MAX_TERMS]>::new();
    for (field, &value) in fields.iter().zip(values) {
        if world.key(entity, field.component).is_some() {
            continue;
        }
        let new = convert::to_value(stack, world, value);
        match new.and_then(|new| field.replace(stack, world, entity, new)) {
            Ok(old) => replaced.push((field, old)),
            Err(error) => {
                for (field, old) in replaced.into_iter().rev() {
                    field.replace(stack, world, entity, old)?;
                }
                return Err(error);
            }
        }
    }
    if replaced.len() == fields.len() {
        return Ok(());
    }
    for (field, &value) in fields.iter().zip(values) {
        let Some(key) = world.key(entity, field.component) else { continue };
        let instance = stack.anchored_table(Anchor::from_key(key));
        let name = stack.string(field.inner_path());
        instances::set_checked(stack, world, instance, name, value)?;
    }
    Ok(())
}
