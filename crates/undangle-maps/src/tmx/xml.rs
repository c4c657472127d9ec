//! Walks through an XML file without recursion, and knows where each element begins.

use std::str::FromStr;

use quick_xml::escape::unescape;
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};
use undangle::{Error, Result};

use crate::errors::invalid;
use crate::files::Source;
use crate::limits;

/// A position in an XML file. After taking an element, take all its children, or its text, or skip
/// it.
pub(super) struct Xml<'a> {
    source: &'a Source,
    reader: Reader<&'a [u8]>,
}

/// An opening tag. The errors of its methods name its file, line and column.
pub(super) struct Element<'a> {
    source: &'a Source,
    /// Where its `<` is in the file.
    offset: usize,
    pub(super) name: String,
    attributes: Vec<(String, String)>,
}

/// A length, position, angle or opacity. It is small enough that sums of them stay finite.
pub(super) struct Real(pub(super) f64);

impl FromStr for Real {
    type Err = ();

    fn from_str(text: &str) -> Result<Self, ()> {
        text.parse().ok().filter(|it: &f64| it.abs() <= f32::MAX.into()).map(Self).ok_or(())
    }
}

impl<'a> Xml<'a> {
    /// Begins to read a file, and takes its root element, which must be called `root`.
    pub(super) fn open(source: &'a Source, root: &str) -> Result<(Self, Element<'a>)> {
        let mut xml = Self { source, reader: Reader::from_str(&source.text) };
        xml.reader.config_mut().expand_empty_elements = true;
        match xml.child()? {
            Some(element) if element.name == root => Ok((xml, element)),
            other => {
                let place = source.place(other.map_or(0, |element| element.offset));
                Err(invalid(format_args!("expected Tiled's <{root}>")).context(place))
            }
        }
    }

    /// Takes the next child of the element that is open, or gives `None` as that element closes.
    pub(super) fn child(&mut self) -> Result<Option<Element<'a>>> {
        loop {
            match self.event()? {
                (offset, Event::Start(tag)) => return self.element(&tag, offset).map(Some),
                (_, Event::End(_)) => return Ok(None),
                _ => {}
            }
        }
    }

    /// Takes the next child that has this name, and skips any others before it.
    pub(super) fn child_named(&mut self, name: &str) -> Result<Option<Element<'a>>> {
        loop {
            match self.child()? {
                Some(other) if other.name != name => self.skip()?,
                found => return Ok(found),
            }
        }
    }

    /// Closes the element that is open. Returns its own text, and gives `on_child` its children.
    pub(super) fn text(
        &mut self,
        mut on_child: impl FnMut(Element) -> Result<()>,
    ) -> Result<String> {
        let mut text = String::new();
        loop {
            match self.event()? {
                (_, Event::Text(part)) => text += &part.xml10_content(),
                (_, Event::CData(part)) => text += &part.xml10_content(),
                (offset, Event::GeneralRef(name)) => {
                    let reference = format!("&{};", &*name);
                    text += &unescape(&reference).map_err(|error| self.at(offset, error))?;
                }
                (offset, Event::Start(tag)) => {
                    on_child(self.element(&tag, offset)?)?;
                    self.skip()?;
                }
                (_, Event::End(_)) => return Ok(text),
                _ => {}
            }
        }
    }

    /// Closes the element that is open, whatever is in it.
    pub(super) fn skip(&mut self) -> Result<()> {
        let mut open = 1_usize;
        while open > 0 {
            match self.event()?.1 {
                Event::Start(_) => open += 1,
                Event::End(_) => open -= 1,
                _ => {}
            }
        }
        Ok(())
    }

    /// Takes the next event, and gives it with its offset in the file.
    fn event(&mut self) -> Result<(usize, Event<'a>)> {
        let offset = self.reader.buffer_position() as usize;
        match self.reader.read_event() {
            Ok(Event::Eof) => Err(self.at(offset, "the file ends too soon")),
            Ok(event) => Ok((offset, event)),
            Err(error) => Err(self.at(offset, error)),
        }
    }

    fn element(&self, tag: &BytesStart, offset: usize) -> Result<Element<'a>> {
        let name = tag.name().0.to_owned();
        let mut element = Element { source: self.source, offset, name, attributes: Vec::new() };
        for attribute in tag.attributes() {
            let attribute = attribute.map_err(|error| self.at(offset, error))?;
            let value = attribute.normalized_value(XmlVersion::Implicit1_0);
            let value = value.map_err(|error| self.at(offset, error))?;
            element.attributes.push((attribute.key.0.to_owned(), value.into_owned()));
            element.locate(limits::check_attributes(element.attributes.len()))?;
        }
        Ok(element)
    }

    fn at(&self, offset: usize, reason: impl std::fmt::Display) -> Error {
        invalid(reason).context(self.source.place(offset))
    }
}

impl Element<'_> {
    /// Gives the path of the file that it is in.
    pub(super) fn file(&self) -> &str {
        &self.source.path
    }

    /// Gives an attribute's text.
    pub(super) fn get(&self, name: &str) -> Option<&str> {
        self.attributes.iter().find(|(other, _)| other == name).map(|(_, value)| value.as_str())
    }

    /// Gives the class, which Tiled 1.9 writes as `class` and all other versions as `type`.
    pub(super) fn class(&self) -> Option<&str> {
        self.get("type").or(self.get("class"))
    }

    /// Parses an attribute that may be left out.
    pub(super) fn optional<T: FromStr>(&self, name: &str) -> Result<Option<T>> {
        self.get(name).map(|text| self.parse(name, text)).transpose()
    }

    /// Parses an attribute that must be there.
    pub(super) fn required<T: FromStr>(&self, name: &str) -> Result<T> {
        self.optional(name)?
            .ok_or_else(|| self.error(format_args!("<{}> has no {name}", self.name)))
    }

    /// Parses an attribute as a [`Real`].
    pub(super) fn real(&self, name: &str, default: f64) -> Result<f64> {
        Ok(self.optional(name)?.map_or(default, |Real(number)| number))
    }

    /// Parses `text`, which is the attribute `name` or a part of it.
    pub(super) fn parse<T: FromStr>(&self, name: &str, text: &str) -> Result<T> {
        text.parse().map_err(|_| self.bad_value(name, text))
    }

    pub(super) fn bad_value(&self, name: &str, text: &str) -> Error {
        self.error(format_args!("the {name} of <{}> cannot be {text:?}", self.name))
    }

    pub(super) fn error(&self, reason: impl std::fmt::Display) -> Error {
        invalid(reason).context(self.source.place(self.offset))
    }

    /// Puts its file, line and column in front of an error.
    pub(super) fn locate<T>(&self, result: Result<T>) -> Result<T> {
        result.map_err(|error| error.context(self.source.place(self.offset)))
    }
}
