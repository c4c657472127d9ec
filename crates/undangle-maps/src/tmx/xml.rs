//! Walks through an XML file without recursion, and knows where each element begins.

use std::str::FromStr;

use quick_xml::Reader;
use quick_xml::events::{BytesStart, Event};
use undangle::{Error, Result};

use crate::files::{Source, invalid};
use crate::limits;

/// After taking an element, take all its children, or its text, or skip it.
pub(super) struct Xml<'a> {
    source: &'a Source,
    reader: Reader<&'a [u8]>,
}

pub(super) struct Element {
    pub(super) name: String,
    /// Of its `<` in the file.
    pub(super) offset: usize,
    /// The first of a name counts, so an override goes in front and a default behind.
    attributes: Vec<(String, String)>,
}

impl<'a> Xml<'a> {
    /// Also takes the root element, which must be called `root`.
    pub(super) fn open(source: &'a Source, root: &str) -> Result<(Self, Element)> {
        let mut xml = Self { source, reader: Reader::from_str(&source.text) };
        xml.reader.expand_empty_elements(true);
        xml.refuse_declarations()?;
        match xml.child()? {
            Some(element) if element.name == root => Ok((xml, element)),
            other => {
                let offset = other.map_or(0, |element| element.offset);
                Err(xml.at(offset, invalid(format_args!("expected Tiled's <{root}>"))))
            }
        }
    }

    /// quick-xml takes quadratic time over the `<` inside a DOCTYPE, and Tiled writes none.
    fn refuse_declarations(&self) -> Result<()> {
        for (offset, _) in self.source.text.match_indices("<!") {
            let rest = &self.source.text[offset + 2..];
            if rest.starts_with(['D', 'd']) && rest.matches(['<', '>']).next() == Some("<") {
                return Err(self.at(offset, invalid("declarations in a DOCTYPE are not read")));
            }
        }
        Ok(())
    }

    /// The next child of the element that is open, or `None` as that element closes.
    pub(super) fn child(&mut self) -> Result<Option<Element>> {
        loop {
            let offset = self.reader.buffer_position();
            match self.event()? {
                Event::Start(tag) => {
                    return Element::new(&tag, offset).map(Some).map_err(|e| self.at(offset, e));
                }
                Event::End(_) => return Ok(None),
                _ => {}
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
            let offset = self.reader.buffer_position();
            match self.event()? {
                Event::Text(part) => {
                    text.push_str(&part.unescape().map_err(|e| self.at(offset, invalid(e)))?);
                }
                Event::CData(part) => text.push_str(&String::from_utf8_lossy(&part)),
                Event::Start(tag) => {
                    let child = Element::new(&tag, offset);
                    child.and_then(&mut on_child).map_err(|error| self.at(offset, error))?;
                    self.skip()?;
                }
                Event::End(_) => return Ok(text),
                _ => {}
            }
        }
    }

    /// Closes the element that is open, whatever is in it.
    pub(super) fn skip(&mut self) -> Result<()> {
        let mut open = 1_usize;
        while open > 0 {
            match self.event()? {
                Event::Start(_) => open += 1,
                Event::End(_) => open -= 1,
                _ => {}
            }
        }
        Ok(())
    }

    fn event(&mut self) -> Result<Event<'a>> {
        let offset = self.reader.buffer_position();
        let event = self.reader.read_event();
        // quick-xml takes a last tag that lacks its `>` for a whole one.
        let text = &self.source.text;
        let cut_short = self.reader.buffer_position() >= text.len() && !text.ends_with('>');
        match event {
            Ok(event) if cut_short || event == Event::Eof => {
                Err(self.at(offset, invalid("the file ends too soon")))
            }
            Ok(event) => Ok(event),
            Err(error) => Err(self.at(offset, invalid(error))),
        }
    }

    /// Puts the file, line and column in front of an error.
    pub(super) fn at(&self, offset: usize, error: Error) -> Error {
        error.context(self.source.place(offset))
    }
}

impl Element {
    fn new(tag: &BytesStart, offset: usize) -> Result<Self> {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        let mut attributes = Vec::new();
        for attribute in tag.attributes() {
            let attribute = attribute.map_err(invalid)?;
            let value = attribute.unescape_value().map_err(invalid)?;
            attributes.push((text(attribute.key.as_ref()), value.into_owned()));
            limits::check_attributes(attributes.len())?;
        }
        Ok(Self { name: text(tag.name().as_ref()), offset, attributes })
    }

    pub(super) fn get(&self, name: &str) -> Option<&str> {
        self.attributes.iter().find(|(other, _)| other == name).map(|(_, value)| value.as_str())
    }

    pub(super) fn number<T: FromStr>(&self, name: &str) -> Result<T> {
        let element = &self.name;
        match self.get(name) {
            Some(text) => text.parse().map_err(|_| self.bad_value(name, text)),
            None => Err(invalid(format_args!("<{element}> has no {name}"))),
        }
    }

    pub(super) fn bad_value(&self, name: &str, text: &str) -> Error {
        invalid(format_args!("the {name} of <{}> cannot be {text:?}", self.name))
    }

    pub(super) fn set(&mut self, name: &str, value: impl ToString) {
        self.attributes.insert(0, (name.to_owned(), value.to_string()));
    }

    pub(super) fn set_default(&mut self, name: &str, value: impl ToString) {
        self.attributes.push((name.to_owned(), value.to_string()));
    }
}
