//! Reading a saved struct into a type that has gained or lost fields since.

use std::cell::RefCell;
use std::collections::BTreeSet;

use undangle_storage::{Error, Result};

use crate::value::Value;

/// The names of a struct's fields, as serde gives them. Their address tells one struct from another.
pub(crate) type Names = &'static [&'static str];

/// Finds a type's default by the name that serde gives it.
type Defaults<'a> = &'a dyn Fn(&str) -> Option<Value>;

/// What a [`Reader`](super::Reader) has learnt of the differences between a save and its types.
#[derive(Default)]
pub struct TypeChanges<'a> {
    /// Without this no field is filled in.
    pub(crate) defaults: Option<Defaults<'a>>,
    /// The name that serde gives the outermost type, and the one that migrations know it by.
    names: [&'a str; 2],
    gaps: RefCell<Vec<Gap>>,
    dropped: RefCell<BTreeSet<String>>,
}

/// A field that a struct needs, that the save lacks, and that has no default in serde's eyes.
#[derive(Clone)]
pub(crate) struct Gap {
    of: Names,
    pub(crate) field: &'static str,
    /// What the struct's own default has there.
    pub(crate) value: Option<Value>,
}

impl<'a> TypeChanges<'a> {
    /// Has new fields filled in, from the default that `defaults` finds for a type's name if it can.
    /// `names` are serde's name for the type that is to be read, and the one that migrations know it by.
    pub fn filling_from(defaults: Defaults<'a>, names: [&'a str; 2]) -> Self {
        Self { defaults: Some(defaults), names, ..Self::default() }
    }

    /// Describes the fields that the save has and their types lack.
    pub fn into_dropped(self) -> BTreeSet<String> {
        self.dropped.into_inner()
    }

    /// Notes the saved fields that a struct lacks, or fails as [`field_changes`] does.
    pub(crate) fn compare(&self, owner: &str, saved: &[&str], fields: Names) -> Result<()> {
        let owner = if owner == self.names[0] { self.names[1] } else { owner };
        field_changes(owner, saved, fields).map(|dropped| self.dropped.borrow_mut().extend(dropped))
    }

    pub(crate) fn gap_count(&self) -> usize {
        self.gaps.borrow().len()
    }

    /// The known gaps of a struct that are not among the saved fields.
    pub(crate) fn gaps_in(&self, fields: Names, saved: &[&str]) -> Vec<Gap> {
        let is_open = |gap: &&Gap| std::ptr::eq(gap.of, fields) && !saved.contains(&gap.field);
        self.gaps.borrow().iter().filter(is_open).cloned().collect()
    }

    /// Notes a gap if `error` says that a field is missing, which is the only way that serde tells.
    pub(crate) fn learn_from(&self, error: &Error, owner: &str, fields: Names) {
        let Some(defaults) = self.defaults else { return };
        let is_missed = |field: &&&'static str| {
            error.reason() == <Error as serde::de::Error>::missing_field(field).reason()
        };
        if let Some(&field) = fields.iter().find(is_missed)
            && !self.gaps_in(fields, &[]).iter().any(|gap| gap.field == field)
        {
            let value = defaults(owner).and_then(|mut it| it.field_mut(field).map(std::mem::take));
            self.gaps.borrow_mut().push(Gap { of: fields, field, value });
        }
    }
}

/// Describes the fields that a save has of `owner` and that are no longer defined.
///
/// It fails if a new field has come as well. That is most likely a rename, which would lose the value.
pub fn field_changes(owner: &str, saved: &[&str], defined: &[&str]) -> Result<Vec<String>> {
    let lost: Vec<_> = saved.iter().filter(|name| !defined.contains(name)).collect();
    match lost.first().zip(defined.iter().find(|name| !saved.contains(name))) {
        None => Ok(lost.iter().map(|name| format!("the field {name} of {owner}")).collect()),
        Some((old, new)) => Err(Error::invalid(format_args!(
            "{owner} has lost the field {old:?} and gained {new:?}; add a migration with \
             rename_field({owner:?}, {old:?}, {new:?}) to keep the value, or \
             remove_field({owner:?}, {old:?}) to drop it. In a nested type, use `update`"
        ))),
    }
}
