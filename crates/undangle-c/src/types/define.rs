//! The calls that define and describe types.

use std::alloc::Layout;
use std::collections::btree_map::{BTreeMap, Entry};
use std::ffi::c_void;
use std::mem::MaybeUninit;
use std::sync::{Mutex, PoisonError};

use undangle::dynamic::Descriptor;
use undangle::reflect::Fields;
use undangle::{Error, ErrorKind, Result};

use super::{Context, Field, Form, Leaf, Shape, Type};
use crate::arguments::{UndangleString, array, give, null};
use crate::handles::UndangleType;
use crate::status::{UndangleStatus, guard};

/// The most bytes that a value has, and the most that it is aligned to.
const MAX_SIZE: usize = 1 << 28;

/// Builds a type's default value in zeroed memory.
pub type UndangleConstruct =
    Option<unsafe extern "C" fn(context: *mut c_void, value: *mut c_void) -> UndangleStatus>;

/// Builds a copy of `from` in zeroed memory.
pub type UndangleCopy = Option<
    unsafe extern "C" fn(
        context: *mut c_void,
        to: *mut c_void,
        from: *const c_void,
    ) -> UndangleStatus,
>;

/// One part of a value, which an accessor is to read or to write.
///
/// `leaf` points to a value of the part's type. For a list that is its length, a `size_t`, and new
/// elements are defaults. For an optional it is a `bool`, which says whether there is a content. For a
/// struct it is null: a write makes that its default, and a read only asks whether it can be read. Text
/// that is read need last only until the accessor's next call.
#[repr(C)]
pub struct UndangleAccess {
    /// The way to the part: the position of a field or of an element, or 0 for an optional's content.
    pub(super) path: *const usize,
    pub(super) depth: usize,
    pub(super) leaf: *mut c_void,
    pub(super) is_write: bool,
}

/// Reaches the parts of a value that are not at offsets in its bytes, such as a `std::string`'s. Two
/// reads with no write between them must give the same.
pub type UndangleAccessor = Option<
    unsafe extern "C" fn(
        context: *mut c_void,
        value: *mut c_void,
        access: *const UndangleAccess,
    ) -> UndangleStatus,
>;

/// What `undangle_define_type` is told. All after `alignment` may be null.
///
/// Values are moved by copying their bytes. Keep one that cannot bear that behind a pointer.
#[repr(C)]
pub struct UndangleTypeInfo {
    /// Scripts and saves know it by this, without any `namespace::`, and with a capital first letter.
    name: UndangleString,
    size: usize,
    alignment: usize,
    /// Runs once for each value, when that ends.
    destroy: Option<unsafe extern "C-unwind" fn(value: *mut c_void)>,
    /// Without it the default is all zeros, which `destroy` must then bear.
    construct: UndangleConstruct,
    accessor: UndangleAccessor,
    /// What `construct`, `accessor` and an `UndangleCopy` are given.
    context: *mut c_void,
}

/// A field of a struct. A type that has an accessor needs no `offset` and no `size`.
#[repr(C)]
pub struct UndangleField {
    name: UndangleString,
    r#type: UndangleType,
    offset: usize,
    size: usize,
}

/// Defines a type, which any world can then have as a component.
#[unsafe(no_mangle)]
pub extern "C" fn undangle_define_type(
    info: Option<&UndangleTypeInfo>,
    r#type: Option<&mut MaybeUninit<UndangleType>>,
) -> UndangleStatus {
    guard(|| give(r#type, || define(info.ok_or_else(|| null("the type's info"))?)?.add()))
}

fn define(info: &UndangleTypeInfo) -> Result<Type> {
    let &UndangleTypeInfo { size, alignment, destroy, construct, accessor, context, .. } = info;
    let name = info.name.read("the type's name")?;
    let is_sound = |it: &Layout| size % it.align() == 0 && size.max(alignment) <= MAX_SIZE;
    let layout =
        Layout::from_size_align(size, alignment).ok().filter(is_sound).ok_or_else(|| {
            Error::invalid(format_args!("{name} cannot have {size} bytes, aligned to {alignment}"))
        })?;
    // SAFETY: the two differ only in what their pointer points to, which no calling convention minds.
    let drop = unsafe {
        std::mem::transmute::<
            Option<unsafe extern "C-unwind" fn(*mut c_void)>,
            Option<undangle::dynamic::Destructor>,
        >(destroy)
    };
    let form = if accessor.is_some() { Form::Accessed(accessor) } else { Form::Bytes };
    let plain = Type::new(Descriptor::foreign(name.to_owned().leak(), layout, drop), form);
    Ok(Type { context: Context(context), construct, has_destructor: drop.is_some(), ..plain })
}

/// Describes a struct to scripts, saves and the inspector, once, before any world uses it.
///
/// Say that it `has_hidden_fields` if some are left out. Those come back from a save as their defaults,
/// and scripts may not move the struct, which would lose them.
///
/// # Safety
/// `fields` points to `count` fields.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn undangle_describe(
    r#type: UndangleType,
    fields: *const UndangleField,
    count: usize,
    has_hidden_fields: bool,
) -> UndangleStatus {
    describe(r#type, |ty| {
        // SAFETY: the caller's promise.
        let given = unsafe { array(fields, count, "the list of fields") }?;
        let (mut names, mut fields) = (Vec::new(), Vec::new());
        for field in given {
            let name = field.name.read("a field's name")?;
            if names.contains(&name) {
                return Err(Error::new(ErrorKind::Duplicate, format_args!("it has {name} twice")));
            }
            fields.push(check_field(ty, field).map_err(|error| error.in_field(name))?);
            names.push(name);
        }
        let names: Vec<&str> = names.into_iter().map(|name| &*name.to_owned().leak()).collect();
        let names =
            Fields::named(ty.script_name().leak(), names.leak()).with_hidden(has_hidden_fields);
        Ok(Shape::Struct(Box::leak(Box::new(names)), fields.leak()))
    })
}

fn check_field(owner: &Type, field: &UndangleField) -> Result<Field> {
    let (ty, offset) = (Type::find(field.r#type)?, field.offset);
    if matches!(owner.form, Form::Accessed(_)) {
        return Ok(Field { ty, offset: 0 });
    }
    ty.ensure_in_bytes().and_then(|()| ty.ensure_size(field.size))?;
    match offset.checked_add(ty.size()).is_some_and(|end| end <= owner.size()) {
        true => Ok(Field { ty, offset }),
        false => Err(Error::invalid("it lies outside its struct")),
    }
}

/// Has a type that has an accessor show as another does, which may be a list or an optional.
#[unsafe(no_mangle)]
pub extern "C" fn undangle_describe_as(
    r#type: UndangleType,
    shown: UndangleType,
) -> UndangleStatus {
    describe(r#type, |ty| match ty.form {
        Form::Accessed(_) => Type::find(shown)?.shape(),
        _ => Err(Error::invalid("it has no accessor")),
    })
}

fn describe(id: UndangleType, shape: impl FnOnce(&Type) -> Result<Shape>) -> UndangleStatus {
    guard(|| {
        let ty = Type::find(id)?;
        let too_late = || Error::invalid("it has been described or used already");
        let shape = ty.shape.get().map_or_else(|| shape(ty), |_| Err(too_late()));
        let described = shape.and_then(|shape| ty.shape.set(Some(shape)).map_err(|_| too_late()));
        described.map_err(|error| error.context(format_args!("cannot describe {}", ty.descriptor)))
    })
}

impl Type {
    /// The name that scripts and saves know it by.
    fn script_name(&self) -> String {
        let name = self.descriptor.to_string();
        let mut letters = name.chars();
        letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
    }

    /// Fails unless all that is described of a value lies in its own bytes.
    fn ensure_in_bytes(&self) -> Result<()> {
        match (self.form, self.shape()?) {
            (Form::Bytes, shape) if !matches!(shape, Shape::Leaf(Leaf::Text)) => Ok(()),
            _ => Err(Error::invalid(format_args!(
                "{} can be part only of a type that has an accessor",
                self.descriptor
            ))),
        }
    }
}

/// A type that is made of others. Equal ones have one id.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Compound {
    Ref(UndangleType),
    Chars(usize),
    Array(UndangleType, usize),
    List(UndangleType),
    Optional(UndangleType),
}

impl Compound {
    /// Its id, or 0 if it cannot have one.
    fn id(self) -> UndangleType {
        static KNOWN: Mutex<BTreeMap<Compound, UndangleType>> = Mutex::new(BTreeMap::new());
        let mut known = KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
        if let Entry::Vacant(entry) = known.entry(self) {
            guard(|| self.define()?.add().map(|id| _ = entry.insert(id)));
        }
        known.get(&self).copied().unwrap_or(0)
    }

    fn define(self) -> Result<Type> {
        let of_leaf = |name, leaf: Leaf| {
            Type::with_shape(name, leaf.layout(), Form::Bytes, Shape::Leaf(leaf))
        };
        let without_layout =
            |name, shape| Type::with_shape(name, Layout::new::<()>(), Form::Abstract, shape);
        let too_long = || Error::invalid(format_args!("a value has at most {MAX_SIZE} bytes"));
        Ok(match self {
            Self::Ref(target) => of_leaf("UndangleRef", Leaf::Ref(Type::find(target)?)),
            Self::Chars(capacity) if capacity > MAX_SIZE => return Err(too_long()),
            Self::Chars(capacity) => of_leaf("an array of char", Leaf::Chars(capacity)),
            Self::List(element) => without_layout("a list", Shape::List(Type::find(element)?)),
            Self::Optional(content) => {
                without_layout("an optional", Shape::Optional(Type::find(content)?))
            }
            Self::Array(element, length) => {
                let element = Type::find(element)?;
                let size = element.size().max(1).checked_mul(length).filter(|&it| it <= MAX_SIZE);
                let (size, shape) =
                    (size.map(|_| element.size() * length), Shape::Array(element, length));
                let layout = Layout::from_size_align(
                    size.ok_or_else(too_long)?,
                    element.descriptor.layout().align(),
                );
                match element.ensure_in_bytes() {
                    Ok(()) => Type::with_shape(
                        "an array",
                        layout.map_err(Error::invalid)?,
                        Form::Bytes,
                        shape,
                    ),
                    Err(_) => without_layout("an array", shape),
                }
            }
        })
    }
}

/// Returns the type of an `UndangleRef` to a `target`, or 0 if there is no such type.
#[unsafe(no_mangle)]
pub extern "C" fn undangle_ref_type(target: UndangleType) -> UndangleType {
    Compound::Ref(target).id()
}

/// Returns the type of a `char[capacity]` that holds text and a zero after it, or 0 if that is too long.
#[unsafe(no_mangle)]
pub extern "C" fn undangle_chars_type(capacity: usize) -> UndangleType {
    Compound::Chars(capacity).id()
}

/// Returns the type of an array, or 0 if there is no such element or it is too long. Describe the
/// element first.
#[unsafe(no_mangle)]
pub extern "C" fn undangle_array_type(element: UndangleType, length: usize) -> UndangleType {
    Compound::Array(element, length).id()
}

/// Returns the type of a list that can grow, for an accessor to reach; 0 if there is no such element.
#[unsafe(no_mangle)]
pub extern "C" fn undangle_list_type(element: UndangleType) -> UndangleType {
    Compound::List(element).id()
}

/// Returns the type of a value that may be nil, for an accessor to reach; 0 if there is no such content.
#[unsafe(no_mangle)]
pub extern "C" fn undangle_optional_type(content: UndangleType) -> UndangleType {
    Compound::Optional(content).id()
}
