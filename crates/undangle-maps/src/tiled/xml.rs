//! Tiled's XML, as a tree of the elements that are read.

use quick_xml::escape::unescape;
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};
use undangle::{Error, Result};

use super::element::Element;
use crate::errors::invalid;
use crate::files::Source;
use crate::limits::{self, Budget};

/// The elements that are read. Any other is passed over, with all that is in it.
const KNOWN: &[&str] = &[
    "object",
    "property",
    "properties",
    "tile",
    "item",
    "animation",
    "capsule",
    "chunk",
    "data",
    "ellipse",
    "frame",
    "grid",
    "group",
    "image",
    "imagelayer",
    "layer",
    "objectgroup",
    "objecttype",
    "point",
    "polygon",
    "polyline",
    "text",
    "tileoffset",
    "tileset",
];

/// Those of them whose text means something.
const WITH_TEXT: &[&str] = &["property", "item", "data", "chunk", "text"];

/// Reads a file whose root element must be called `root`.
pub(super) fn parse<'a>(
    source: &'a Source,
    root: &'static str,
    budget: &mut Budget,
) -> Result<Element<'a>> {
    let mut parser = Parser { source, reader: Reader::from_str(&source.text), budget };
    parser.reader.config_mut().expand_empty_elements = true;
    loop {
        match parser.event()? {
            (offset, Event::Start(tag)) if tag.name().0 == root => {
                return parser.element(&tag, offset, root, 0);
            }
            (offset, Event::Start(_)) => {
                return Err(parser.at(offset, format_args!("expected Tiled's <{root}>")));
            }
            _ => {}
        }
    }
}

struct Parser<'a, 'b> {
    source: &'a Source,
    reader: Reader<&'a [u8]>,
    budget: &'b mut Budget,
}

impl<'a> Parser<'a, '_> {
    /// Reads the element that `tag` has opened, inside `depth` others.
    fn element(
        &mut self,
        tag: &BytesStart,
        offset: usize,
        name: &'static str,
        depth: usize,
    ) -> Result<Element<'a>> {
        let mut element = Element::new(self.source, offset, name, self.budget)?;
        let depth = element.locate(limits::deeper_in_file(depth))?;
        let has_text = WITH_TEXT.contains(&name);
        self.attributes(tag, offset, |name, value| element.set(name, value))?;
        loop {
            match self.event()? {
                (_, Event::Text(part)) if has_text => element.text += &part.xml10_content(),
                (_, Event::CData(part)) if has_text => element.text += &part.xml10_content(),
                (offset, Event::GeneralRef(name)) if has_text => {
                    let reference = format!("&{};", &*name);
                    element.text +=
                        &unescape(&reference).map_err(|error| self.at(offset, error))?;
                }
                (offset, Event::Start(tag)) => match KNOWN.iter().find(|it| **it == tag.name().0) {
                    Some(&"tile") if matches!(name, "data" | "chunk") => {
                        self.cell(&tag, offset, &mut element.text)?;
                    }
                    Some(name) => element.children.push(self.element(&tag, offset, name, depth)?),
                    None => self.skip()?,
                },
                (_, Event::End(_)) => {
                    element.children.shrink_to_fit();
                    return Ok(element);
                }
                _ => {}
            }
        }
    }

    /// Reads a cell that is an element of its own, and adds it to a list with commas.
    fn cell(&mut self, tag: &BytesStart, offset: usize, cells: &mut String) -> Result<()> {
        let length = cells.len();
        self.attributes(tag, offset, |name, value| {
            cells.push_str(if name == "gid" { value } else { "" });
            Ok(())
        })?;
        cells.push_str(if cells.len() == length { "0," } else { "," });
        self.skip()
    }

    fn attributes(
        &self,
        tag: &BytesStart,
        offset: usize,
        mut visit: impl FnMut(&str, &str) -> Result<()>,
    ) -> Result<()> {
        for (attribute, count) in tag.attributes().zip(1..) {
            limits::check_attributes(count).map_err(|it| it.context(self.source.place(offset)))?;
            let attribute = attribute.map_err(|error| self.at(offset, error))?;
            let value = attribute.normalized_value(XmlVersion::Implicit1_0);
            visit(attribute.key.0, &value.map_err(|error| self.at(offset, error))?)?;
        }
        Ok(())
    }

    /// Closes the element that is open, whatever is in it.
    fn skip(&mut self) -> Result<()> {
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

    fn at(&self, offset: usize, reason: impl std::fmt::Display) -> Error {
        invalid(reason).context(self.source.place(offset))
    }
}
