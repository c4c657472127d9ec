//! A Tiled file as a tree, in the shape of its XML, whichever syntax it was saved in.

use std::fmt;

use undangle::{Error, Result};

use crate::errors::invalid;
use crate::files::Source;
use crate::limits::{self, Budget};
use crate::{Color, numbers};

/// One element. The errors of its methods name its file, line and column.
pub(super) struct Element<'a> {
    source: &'a Source,
    /// Where it begins in the file.
    offset: usize,
    pub(super) name: &'static str,
    /// The name and then the value of each attribute, with nothing between them.
    attributes: String,
    /// Where each name and each value ends in `attributes`.
    ends: Vec<(usize, usize)>,
    pub(super) text: String,
    pub(super) children: Vec<Element<'a>>,
}

impl<'a> Element<'a> {
    /// Makes an empty element, and counts it towards the decoded size, however short its text.
    pub(super) fn new(
        source: &'a Source,
        offset: usize,
        name: &'static str,
        budget: &mut Budget,
    ) -> Result<Self> {
        let (attributes, ends, text, children) = Default::default();
        let element = Self { source, offset, name, attributes, ends, text, children };
        element.locate(budget.decode(size_of::<Self>() + 64))?;
        Ok(element)
    }

    /// Adds an attribute, which hides any earlier one of that name.
    pub(super) fn set(&mut self, name: &str, value: &str) -> Result<()> {
        self.attributes.push_str(name);
        let name_end = self.attributes.len();
        self.attributes.push_str(value);
        self.ends.push((name_end, self.attributes.len()));
        self.locate(limits::check_attributes(self.ends.len()))
    }

    /// Gives an attribute's text.
    pub(super) fn get(&self, name: &str) -> Option<&str> {
        let (mut start, mut found) = (0, None);
        for &(name_end, end) in &self.ends {
            if self.attributes[start..name_end] == *name {
                found = Some(&self.attributes[name_end..end]);
            }
            start = end;
        }
        found
    }

    /// The same, unless it is empty.
    pub(super) fn given(&self, name: &str) -> Option<&str> {
        self.get(name).filter(|text| !text.is_empty())
    }

    /// Gives the text of an attribute that must be there.
    pub(super) fn required(&self, name: &str) -> Result<&str> {
        self.get(name).ok_or_else(|| self.lacks(name))
    }

    /// Gives the class of an object or a tile, which Tiled 1.9 writes as `class` and all other
    /// versions as `type`.
    pub(super) fn kind(&self) -> Option<&str> {
        self.given("type").or(self.given("class"))
    }

    /// Parses a whole number that may be left out.
    pub(super) fn whole<N: TryFrom<i64>>(&self, name: &str) -> Result<Option<N>> {
        self.parse(name, numbers::whole)
    }

    /// Parses a whole number that must be there.
    pub(super) fn required_whole<N: TryFrom<i64>>(&self, name: &str) -> Result<N> {
        self.whole(name)?.ok_or_else(|| self.lacks(name))
    }

    pub(super) fn real(&self, name: &str, default: f64) -> Result<f64> {
        Ok(self.parse(name, numbers::real)?.unwrap_or(default))
    }

    pub(super) fn flag(&self, name: &str, default: bool) -> Result<bool> {
        Ok(self.parse(name, numbers::flag)?.unwrap_or(default))
    }

    /// Parses a colour. As in Tiled, one that cannot be read is none.
    pub(super) fn color(&self, name: &str) -> Option<Color> {
        Color::parse(self.get(name)?)
    }

    fn parse<T>(&self, name: &str, parse: fn(&str) -> Option<T>) -> Result<Option<T>> {
        self.given(name)
            .map(|text| parse(text).ok_or_else(|| self.bad_value(name, text)))
            .transpose()
    }

    /// Lists the children that have a name.
    pub(super) fn all(&self, name: &'static str) -> impl DoubleEndedIterator<Item = &Self> {
        self.children.iter().filter(move |child| child.name == name)
    }

    /// Gives the last child that has a name.
    pub(super) fn child(&self, name: &'static str) -> Option<&Self> {
        self.all(name).next_back()
    }

    /// Gives the path of the file that it is in.
    pub(super) fn file(&self) -> &str {
        &self.source.path
    }

    fn lacks(&self, name: &str) -> Error {
        self.error(format_args!("<{}> has no {name}", self.name))
    }

    pub(super) fn bad_value(&self, name: &str, text: &str) -> Error {
        self.error(format_args!("the {name} of <{}> cannot be {text:?}", self.name))
    }

    pub(super) fn error(&self, reason: impl fmt::Display) -> Error {
        invalid(reason).context(self.source.place(self.offset))
    }

    /// Puts its file, line and column in front of an error.
    pub(super) fn locate<T>(&self, result: Result<T>) -> Result<T> {
        result.map_err(|error| error.context(self.source.place(self.offset)))
    }
}
