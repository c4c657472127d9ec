//! Reading a saved struct into a type that has gained or lost fields since.

use std::cell::RefCell;
use std::collections::BTreeSet;

use undangle_storage::{Error, Result};

use crate::value::Value;

/// What mends a struct that migrations do not know by its own name.
const REMEDY_BY_PATH: &str = "rename_field or remove_field, for the component, the resource, the event \
    or the handler that has it, and with a path such as \"stats.damage\" if it is nested. Inside a map, use `update`";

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
        let dropped = match owner == self.names[0] {
            true => field_changes(self.names[1], saved, fields)?,
            false => dropped_fields(owner, saved, fields, |_, _| REMEDY_BY_PATH.to_owned())?,
        };
        self.dropped.borrow_mut().extend(dropped);
        Ok(())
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
    dropped_fields(owner, saved, defined, |old, new| {
        let new = new.map_or("its new name".to_owned(), |new| format!("{new:?}"));
        format!(
            "rename_field({owner:?}, {old:?}, {new}) to keep the value, or \
             remove_field({owner:?}, {old:?}) to drop it"
        )
    })
}

/// Does the work of [`field_changes`]. `remedy` is given the first lost field, and what that has become
/// if only one field can be meant.
fn dropped_fields(
    owner: &str,
    saved: &[&str],
    defined: &[&str],
    remedy: impl FnOnce(&str, Option<&str>) -> String,
) -> Result<Vec<String>> {
    let lost = Vec::from_iter(saved.iter().copied().filter(|name| !defined.contains(name)));
    let gained = Vec::from_iter(defined.iter().copied().filter(|name| !saved.contains(name)));
    if lost.is_empty() || gained.is_empty() {
        return Ok(lost.iter().map(|name| format!("the field {name} of {owner}")).collect());
    }
    let list = |names: &[&str]| Vec::from_iter(names.iter().map(|it| format!("{it:?}"))).join(", ");
    let noun = if lost.len() == 1 { "field" } else { "fields" };
    let remedy = remedy(lost[0], (lost.len() == 1 && gained.len() == 1).then_some(gained[0]));
    Err(Error::invalid(format_args!(
        "{owner} has lost the {noun} {} and gained {}; add a migration with {remedy}",
        list(&lost),
        list(&gained)
    )))
}
