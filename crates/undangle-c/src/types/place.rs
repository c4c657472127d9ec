//! A part of a value of the host's, and copying that to and from a [`Value`].

use std::ptr::{self, NonNull};

use smallvec::{SmallVec, smallvec};
use undangle::reflect::{Value, deeper};
use undangle::{Error, Result};

use super::{Form, Leaf, Shape, Type, UndangleAccess};
use crate::status::call_host;

pub(super) type Path = SmallVec<[usize; 4]>;

/// Whom a copy is for. A save has forms of a [`Value`] that scripts lack.
#[derive(Clone, Copy)]
pub(super) enum Reader {
    Save,
    Script,
}

/// A value of the host's, or a part of one.
// Invariant: `root` holds a value of `owner` while this is used, and `path` leads to a part of it. If
// the owner has no accessor, that part lies at `offset`.
#[derive(Clone)]
pub(super) struct Place {
    /// `None` for a trial, whose writes go nowhere.
    root: Option<NonNull<u8>>,
    owner: &'static Type,
    path: Path,
    offset: usize,
    ty: &'static Type,
}

impl Place {
    /// # Safety
    /// `root` holds a value of this type for as long as the place or any part of it is used. It is
    /// written through them only if the caller may write it.
    pub(super) unsafe fn new(ty: &'static Type, root: NonNull<u8>) -> Self {
        Self { root: Some(root), owner: ty, path: Path::new(), offset: 0, ty }
    }

    /// What tells it from all other places.
    pub(super) fn identity(&self) -> (Option<NonNull<u8>>, u32, Path) {
        (self.root, self.owner.id, self.path.clone())
    }

    pub(super) fn shape(&self) -> Result<Shape> {
        self.ty.shape()
    }

    /// How many parts it has now. An optional has one or none.
    pub(super) fn len(&self) -> Result<usize> {
        Ok(match self.shape()? {
            Shape::Leaf(_) => 0,
            Shape::Struct(_, fields) => fields.len(),
            Shape::Array(_, length) => length,
            Shape::List(_) => self.ask(0_usize, false)?,
            Shape::Optional(_) => (self.ask(0_u8, false)? != 0).into(),
        })
    }

    /// One of its parts, if it has that now.
    pub(super) fn part(&self, position: usize) -> Option<Self> {
        (position < self.len().ok()?).then(|| self.enter(position))
    }

    /// A part that it is known to have.
    fn enter(&self, position: usize) -> Self {
        let (ty, offset) = match self.shape() {
            Ok(Shape::Struct(_, fields)) => (fields[position].ty, fields[position].offset),
            Ok(Shape::Array(element, _)) => (element, position * element.size()),
            Ok(Shape::List(content) | Shape::Optional(content)) => (content, 0),
            Ok(Shape::Leaf(_)) | Err(_) => unreachable!("it has no parts"),
        };
        let path = self.path.iter().copied().chain([position]).collect();
        Self { path, offset: self.offset + offset, ty, ..*self }
    }

    /// The field with this name, if it is a struct that has one.
    pub(super) fn field(&self, name: &[u8]) -> Option<Self> {
        let Shape::Struct(fields, _) = self.shape().ok()? else { return None };
        fields.names().iter().position(|it| it.as_bytes() == name).map(|it| self.enter(it))
    }

    /// Itself, or the content of an optional. It is `None` if that is empty.
    pub(super) fn content(&self) -> Option<Self> {
        match self.shape().ok()? {
            Shape::Optional(_) => self.part(0)?.content(),
            _ => Some(self.clone()),
        }
    }

    /// Copies all that is described of it.
    pub(super) fn read(&self, reader: Reader) -> Result<Value> {
        deeper(self.path.len())?;
        let part = |position| self.enter(position).read(reader);
        Ok(match self.shape()? {
            Shape::Leaf(leaf) => self.read_leaf(leaf)?,
            Shape::Optional(_) if self.len()? == 0 => Value::Nil,
            Shape::Optional(_) => match (part(0)?, reader) {
                (content @ (Value::Nil | Value::Some(_)), Reader::Save) => {
                    Value::Some(Box::new(content))
                }
                (content, _) => content,
            },
            Shape::Array(..) | Shape::List(_) => {
                let element = |at| part(at).map_err(|error| error.in_element(at));
                Value::List((0..self.len()?).map(element).collect::<Result<_>>()?)
            }
            Shape::Struct(fields, _) => {
                // With no field to read, the accessor would have no chance to refuse a subclass.
                if fields.names().is_empty() && matches!(self.owner.form, Form::Accessed(_)) {
                    self.access(ptr::null_mut(), false)?;
                }
                let field = |(at, &name): (_, &&str)| {
                    Ok((name.into(), part(at).map_err(|error| error.in_field(name))?))
                };
                let fields = fields.names().iter().enumerate().map(field);
                match (Value::Fields(fields.collect::<Result<_>>()?), reader) {
                    (record, Reader::Save) => record,
                    (record, Reader::Script) => Value::Map(record.into_entries()?),
                }
            }
        })
    }

    /// Replaces it, or fails and changes nothing. The fields that are left out become defaults.
    pub(super) fn set(&self, value: Value) -> Result<()> {
        self.ensure_takes(&value)?;
        self.reset().and_then(|()| self.write(value))
    }

    /// Fails if writing `value` would.
    pub(super) fn ensure_takes(&self, value: &Value) -> Result<()> {
        Self { root: None, ..self.clone() }.write(value.clone())
    }

    /// Writes a value over it. The fields that are left out stay as they are.
    pub(super) fn write(&self, value: Value) -> Result<()> {
        deeper(self.path.len())?;
        match (self.shape()?, value) {
            (Shape::Leaf(leaf), value) => leaf.encode(value, |it| self.write_leaf(leaf, it)),
            (Shape::Optional(_), Value::Nil) => self.ask(false, true).map(drop),
            (Shape::Optional(_), value) => {
                self.ask(true, true)?;
                self.enter(0).write(if let Value::Some(content) = value { *content } else { value })
            }
            (Shape::Array(_, length), Value::List(elements)) if elements.len() != length => Err(
                Error::invalid(format_args!("expected {length} elements, got {}", elements.len())),
            ),
            (Shape::Array(..), Value::List(elements)) => self.write_elements(elements),
            (Shape::List(_), Value::List(elements)) => {
                self.resize(0).and_then(|()| self.resize(elements.len()))?;
                self.write_elements(elements)
            }
            (Shape::Array(..) | Shape::List(_), other) => Err(other.mismatch("an array")),
            (Shape::Struct(fields, _), value) => {
                value.into_entries()?.into_iter().try_for_each(|(key, value)| {
                    let position = fields.position_of_key(&key)?;
                    self.enter(position).write(value).map_err(|it| fields.blame(position, it))
                })
            }
        }
    }

    fn write_elements(&self, elements: Vec<Value>) -> Result<()> {
        let write = |(at, element)| self.enter(at).write(element).map_err(|it| it.in_element(at));
        elements.into_iter().enumerate().try_for_each(write)
    }

    /// Appends to a list, or fails and changes nothing.
    pub(super) fn push(&self, element: Value) -> Result<()> {
        let length = self.list_length()?;
        self.enter(length).ensure_takes(&element).map_err(|error| error.in_element(length))?;
        self.resize(length + 1).and_then(|()| self.enter(length).write(element))
    }

    pub(super) fn pop(&self) -> Result<()> {
        self.resize(self.list_length()?.saturating_sub(1))
    }

    fn list_length(&self) -> Result<usize> {
        match self.shape()? {
            Shape::List(_) => self.len(),
            _ => Err(Error::invalid("its length is fixed")),
        }
    }

    fn resize(&self, length: usize) -> Result<()> {
        self.ask(length, true).map(drop)
    }

    /// Makes it its default. With no accessor, that is zeros in all that is described.
    fn reset(&self) -> Result<()> {
        match (self.shape()?, self.owner.form) {
            (Shape::Struct(..), Form::Accessed(_)) => self.access(ptr::null_mut(), true),
            (Shape::Struct(..) | Shape::Array(..), _) => {
                (0..self.len()?).try_for_each(|position| self.enter(position).reset())
            }
            (Shape::Optional(_), _) => self.write(Value::Nil),
            (Shape::Leaf(leaf), Form::Bytes) => self.write_leaf(leaf, zeros(leaf).address()),
            // A write replaces all of these.
            (Shape::List(_) | Shape::Leaf(_), _) => Ok(()),
        }
    }

    fn read_leaf(&self, leaf: Leaf) -> Result<Value> {
        if let (Form::Bytes, Some(root)) = (self.owner.form, self.root) {
            // SAFETY: the invariant. A description is checked to lie inside its struct.
            return unsafe { leaf.decode(root.add(self.offset)) };
        }
        let mut buffer = zeros(leaf);
        self.access(buffer.address().as_ptr(), false)?;
        // SAFETY: the accessor has left a value of that type.
        unsafe { leaf.decode(buffer.address()) }
    }

    fn write_leaf(&self, leaf: Leaf, value: NonNull<u8>) -> Result<()> {
        match (self.owner.form, self.root) {
            // SAFETY: as in `read_leaf`, and `value` is a leaf of this type elsewhere.
            (Form::Bytes, Some(root)) => unsafe {
                value.copy_to_nonoverlapping(root.add(self.offset), leaf.layout().size());
                Ok(())
            },
            _ => self.access(value.as_ptr(), true),
        }
    }

    /// Has the accessor read or write the length of a list, or the flag of an optional.
    fn ask<T>(&self, mut leaf: T, is_write: bool) -> Result<T> {
        self.access(ptr::from_mut(&mut leaf).cast(), is_write).map(|()| leaf)
    }

    fn access(&self, leaf: *mut u8, is_write: bool) -> Result<()> {
        let (Form::Accessed(Some(accessor)), Some(root)) = (self.owner.form, self.root) else {
            return Ok(());
        };
        let (path, depth) = (self.path.as_ptr(), self.path.len());
        let access = UndangleAccess { path, depth, leaf: leaf.cast(), is_write };
        // SAFETY: the invariant, and each caller gives the leaf that `UndangleAccess` promises.
        call_host(|| unsafe { accessor(self.owner.context.0, root.as_ptr().cast(), &access) })
    }
}

/// Zeroed room for one leaf, aligned for any.
struct Buffer(SmallVec<[u64; 3]>);

fn zeros(leaf: Leaf) -> Buffer {
    Buffer(smallvec![0; leaf.layout().size().div_ceil(size_of::<u64>())])
}

impl Buffer {
    fn address(&mut self) -> NonNull<u8> {
        NonNull::from(&mut self.0[..]).cast()
    }
}
