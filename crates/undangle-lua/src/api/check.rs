//! Reading arguments, and saying what is wrong with them.
//!
//! A `role` is what a value is for, such as "a system's name". It begins the error's message.

use undangle::{Entity, Error, ErrorKind, Result, Scope, World};

use crate::state::{Number, Stack, Table, Type, Val, WorldObject};

/// What a check reads: a value, or the position of an argument from 1.
pub(super) trait Operand<'v>: Copy {
    fn on(self, stack: &Stack<'v>) -> Val<'v>;
}

impl<'v> Operand<'v> for Val<'v> {
    #[inline]
    fn on(self, _: &Stack<'v>) -> Self {
        self
    }
}

impl<'v> Operand<'v> for usize {
    #[inline]
    fn on(self, stack: &Stack<'v>) -> Val<'v> {
        stack.arg(self)
    }
}

/// Describes a value in a few words, without running any script.
#[cold]
pub(super) fn describe(stack: &Stack<'_>, value: Val<'_>) -> String {
    match stack.type_of(value) {
        Type::Nil => "nil".to_owned(),
        Type::None => "world.none".to_owned(),
        Type::Boolean => stack.is_truthy(value).to_string(),
        Type::Number => match stack.as_number(value) {
            Some(Number::Float(number)) => format!("{number:?}"),
            _ => stack.as_integer(value).unwrap_or_default().to_string(),
        },
        Type::String => "a string".to_owned(),
        Type::Table => "a table".to_owned(),
        Type::Function => "a function".to_owned(),
        Type::Thread => "a coroutine".to_owned(),
        Type::Variable | Type::Prototype => "a part of a function".to_owned(),
        Type::Object => match as_scope(stack, value) {
            Some(Scope::Entity(entity)) => format!("entity {entity}"),
            Some(Scope::World) => "the world".to_owned(),
            None => "an object of another kind".to_owned(),
        },
    }
}

/// Makes the error for a value that is not what is `expected`.
#[cold]
pub(super) fn mismatch<'v>(
    stack: &Stack<'v>,
    it: impl Operand<'v>,
    role: &str,
    expected: &str,
) -> Error {
    Error::invalid(format_args!(
        "{role} must be {expected}, but is {}",
        describe(stack, it.on(stack))
    ))
}

/// Makes the error for a method whose first argument is not what is `expected`.
#[cold]
pub(crate) fn wrong_receiver(stack: &Stack<'_>, expected: &str) -> Error {
    let found = describe(stack, stack.arg(1));
    Error::invalid(format!(
        "this method needs {expected}, but got {found}; call it with ':', not '.'"
    ))
}

/// Makes the error for a `key`, which may be any value, that names no `what`.
#[cold]
pub(super) fn unknown_key(
    stack: &Stack<'_>,
    what: &str,
    key: Val<'_>,
    known: impl IntoIterator<Item = impl AsRef<str>>,
) -> Error {
    let Some(name) = stack.as_bytes(key) else {
        let reason = format!("unknown {what}: expected a name, got {}", describe(stack, key));
        return Error::new(ErrorKind::UnknownName, reason);
    };
    Error::unknown_name(what, &String::from_utf8_lossy(name), known)
}

pub(super) fn text<'v>(stack: &Stack<'v>, it: impl Operand<'v>, role: &str) -> Result<&'v str> {
    let bytes =
        stack.as_bytes(it.on(stack)).ok_or_else(|| mismatch(stack, it, role, "a string"))?;
    str::from_utf8(bytes).map_err(|_| Error::invalid(format_args!("{role} must be UTF-8 text")))
}

#[inline]
pub(super) fn number<'v>(stack: &Stack<'v>, it: impl Operand<'v>, role: &str) -> Result<f64> {
    match stack.as_number(it.on(stack)) {
        Some(Number::Float(number)) => Ok(number),
        Some(Number::Int(number)) => Ok(number as f64),
        None => Err(mismatch(stack, it, role, "a number")),
    }
}

pub(super) fn integer<'v>(stack: &Stack<'v>, it: impl Operand<'v>, role: &str) -> Result<i64> {
    stack.as_integer(it.on(stack)).ok_or_else(|| mismatch(stack, it, role, "a whole number"))
}

pub(super) fn table<'v>(stack: &Stack<'v>, it: impl Operand<'v>, role: &str) -> Result<Table<'v>> {
    stack.as_table(it.on(stack)).ok_or_else(|| mismatch(stack, it, role, "a table"))
}

pub(super) fn function<'v>(stack: &Stack<'v>, it: impl Operand<'v>, role: &str) -> Result<Val<'v>> {
    let function = Some(it.on(stack)).filter(|&value| stack.type_of(value) == Type::Function);
    function.ok_or_else(|| mismatch(stack, it, role, "a function"))
}

/// Reads a handle, in any state.
#[inline]
pub(super) fn entity<'v>(stack: &Stack<'v>, it: impl Operand<'v>, role: &str) -> Result<Entity> {
    stack.as_object(it.on(stack)).ok_or_else(|| mismatch(stack, it, role, "an entity"))
}

/// Reads the world, or a handle in any state.
pub(super) fn scope(stack: &Stack<'_>, at: usize, role: &str) -> Result<Scope> {
    as_scope(stack, stack.arg(at))
        .ok_or_else(|| mismatch(stack, at, role, "an entity or the world"))
}

#[inline]
fn as_scope(stack: &Stack<'_>, value: Val<'_>) -> Option<Scope> {
    let entity = stack.as_object(value).map(Scope::Entity);
    entity.or_else(|| stack.as_object(value).map(|WorldObject| Scope::World))
}

/// Whether a value is nil, or `world.none`, which stands for nil.
#[inline]
pub(super) fn is_nil_or_none(stack: &Stack<'_>, value: Val<'_>) -> bool {
    matches!(stack.type_of(value), Type::Nil | Type::None)
}

/// Reads a value with another check, unless it is nil or `world.none`.
#[inline]
pub(super) fn optional<'v, T>(
    stack: &Stack<'v>,
    it: impl Operand<'v>,
    role: &str,
    read: impl FnOnce(&Stack<'v>, Val<'v>, &str) -> Result<T>,
) -> Result<Option<T>> {
    let value = it.on(stack);
    if is_nil_or_none(stack, value) { Ok(None) } else { read(stack, value, role).map(Some) }
}

/// Whether a name is fit for a component or a relation. Others are the runtime's and the host's.
pub(super) fn is_capitalised(name: &str) -> bool {
    name.starts_with(char::is_uppercase)
}

pub(super) fn capitalised<'s>(stack: &Stack<'s>, at: usize, role: &str) -> Result<&'s str> {
    match text(stack, at, role)? {
        name if is_capitalised(name) => Ok(name),
        name => {
            Err(Error::invalid(format_args!("{role} must start with a capital letter: {name:?}")))
        }
    }
}

/// Reads the payload of the object that a method was called on.
#[inline]
pub(super) fn receiver<T: Clone + 'static>(stack: &Stack<'_>, expected: &str) -> Result<T> {
    stack.as_object(stack.arg(1)).ok_or_else(|| wrong_receiver(stack, expected))
}

/// Reads a receiver that belongs to the running game, which a migration must not use.
#[inline]
pub(super) fn game_receiver<T: Clone + 'static>(stack: &Stack<'_>, expected: &str) -> Result<T> {
    stack.bindings().ensure_not_migrating().and_then(|()| receiver(stack, expected))
}

/// Reads the entity that a method was called on, which must be alive.
#[inline]
pub(crate) fn living_receiver(stack: &Stack<'_>, world: &World) -> Result<Entity> {
    let entity = game_receiver(stack, "an entity")?;
    world.ensure_alive(entity).map(|()| entity)
}

/// Reads the world, or the entity in any state, that a method was called on.
#[inline]
pub(super) fn receiving_scope(stack: &Stack<'_>) -> Result<Scope> {
    stack.bindings().ensure_not_migrating()?;
    as_scope(stack, stack.arg(1)).ok_or_else(|| wrong_receiver(stack, "an entity"))
}

/// Reads the world, or the living entity, that a method was called on.
pub(super) fn living_scope(stack: &Stack<'_>, world: &World) -> Result<Scope> {
    let scope = receiving_scope(stack)?;
    if let Some(entity) = scope.entity() {
        world.ensure_alive(entity)?;
    }
    Ok(scope)
}

/// Fails if the running function has been given more than `most` arguments, from the position
/// `first` on. Surplus nils lose nothing. Nor is it a slip to pass a method as a callback that
/// ignores its data.
#[inline(always)]
pub(crate) fn at_most_arguments(stack: &Stack<'_>, first: usize, most: usize) -> Result<()> {
    let given = (stack.arg_count() + 1).saturating_sub(first);
    if given <= most { Ok(()) } else { refuse_surplus(stack, first, most) }
}

#[cold]
fn refuse_surplus(stack: &Stack<'_>, first: usize, most: usize) -> Result<()> {
    let last =
        (first + most..=stack.arg_count()).rfind(|&at| !is_nil_or_none(stack, stack.arg(at)));
    let Some(last) = last.filter(|_| !stack.is_called_by_rust()) else { return Ok(()) };
    let given = last + 1 - first;
    Err(Error::invalid(format_args!("too many arguments: this takes {most}, but got {given}")))
}
