//! A [`Value`] as a field of a component: data whose shape only a file or a script decides.

use undangle_storage::Result;

use crate::reflect::{Kind, Reflect, View};
use crate::value::Value;

impl Value {
    /// The entries of a map. An empty list becomes one, since it stands for both.
    fn entries_mut(&mut self) -> Result<&mut Vec<(Self, Self)>> {
        if matches!(self, Self::List(list) if list.is_empty()) {
            *self = Self::Map(Vec::new());
        }
        match self {
            Self::Map(entries) => Ok(entries),
            other => Err(other.mismatch("a map")),
        }
    }

    fn elements_mut(&mut self) -> Result<&mut Vec<Self>> {
        match self {
            Self::List(elements) => Ok(elements),
            other => Err(other.mismatch("a list")),
        }
    }
}

impl Reflect for Value {
    crate::__reflect_set!();

    fn view(&self) -> View<'_> {
        match self {
            Self::Nil | Self::Bytes(_) | Self::Table(_) => View::Nil,
            Self::Some(content) => content.view(),
            Self::Bool(boolean) => View::Bool(*boolean),
            Self::Int(number) => View::Int(*number),
            Self::Float(number) => View::Float(*number),
            Self::Text(text) => View::Text(text),
            Self::Entity(entity) => View::Entity(*entity),
            Self::Ref(reference) => View::Ref(*reference),
            Self::List(elements) => View::List(elements.len()),
            Self::Map(entries) => View::Map(entries.len()),
            Self::Fields(fields) => View::Map(fields.len()),
        }
    }

    fn part(&self, position: usize) -> Option<&dyn Reflect> {
        let Self::List(elements) = self else { return None };
        Some(elements.get(position)?)
    }

    fn part_mut(&mut self, position: usize) -> Option<&mut dyn Reflect> {
        Some(self.elements_mut().ok()?.get_mut(position)?)
    }

    fn push_element(&mut self, element: Self) -> Result<()> {
        self.elements_mut().map(|elements| elements.push(element))
    }

    fn pop_element(&mut self) -> Result<()> {
        self.elements_mut().map(|elements| _ = elements.pop())
    }

    fn entries(&self) -> Vec<(&dyn Reflect, &dyn Reflect)> {
        match self {
            Self::Map(entries) => {
                entries.iter().map(|(key, value)| (key as _, value as _)).collect()
            }
            Self::Fields(fields) => {
                fields.iter().map(|(name, value)| (name as _, value as _)).collect()
            }
            _ => Vec::new(),
        }
    }

    fn value_at(&self, key: &Self) -> Result<Option<&dyn Reflect>> {
        let Self::Map(entries) = self else { return Err(self.mismatch("a map")) };
        Ok(entries.iter().find(|(other, _)| other == key).map(|(_, value)| value as &dyn Reflect))
    }

    fn value_at_mut(&mut self, key: &Self) -> Option<&mut dyn Reflect> {
        let Self::Map(entries) = self else { return None };
        Some(&mut entries.iter_mut().find(|(other, _)| other == key)?.1)
    }

    fn set_entry(&mut self, key: Self, value: Self) -> Result<()> {
        let entries = self.entries_mut()?;
        match (entries.iter().position(|(other, _)| *other == key), value) {
            (Some(position), Self::Nil) => {
                entries.remove(position);
            }
            (Some(position), value) => entries[position].1 = value,
            (None, Self::Nil) => {}
            (None, value) => entries.push((key, value)),
        }
        Ok(())
    }

    fn schema_kind() -> Kind {
        Kind::Any
    }

    fn from_value(value: Self) -> Result<Self> {
        Ok(value)
    }

    fn blank() -> Option<Self> {
        Some(Self::Nil)
    }
}
