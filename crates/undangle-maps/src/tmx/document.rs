//! Screened XML, and the `tiled` crate's reading of it.

use std::cell::Cell;
use std::io::{self, Read};
use std::path::Path;
use std::rc::Rc;

use quick_xml::escape::escape;
use undangle::Result;

use super::vocabulary;
use super::xml::Element;
use crate::files::{Source, invalid};
use crate::limits::Budget;

/// What an element counts for in a map's decoded size, however short its text.
const ELEMENT_BYTES: usize = 128;

/// A map, tileset or template as the crate gets it. Documents name each other by their index, so
/// the crate has no path to follow, and joins no folder to an image's.
pub(super) struct Document {
    pub(super) source: Rc<Source>,
    xml: String,
    tags: Vec<Tag>,
}

/// Where an opening tag begins, in the document and in its source.
struct Tag {
    start: usize,
    offset: usize,
}

impl Document {
    pub(super) fn new(source: Rc<Source>) -> Self {
        Self { source, xml: String::new(), tags: Vec::new() }
    }

    pub(super) fn open(&mut self, element: &Element, budget: &mut Budget) -> Result<()> {
        budget.decode(ELEMENT_BYTES)?;
        self.tags.push(Tag { start: self.xml.len(), offset: element.offset });
        self.xml.extend(["<", &element.name]);
        for &name in vocabulary::attributes(&element.name) {
            let Some(value) = element.get(name) else { continue };
            if vocabulary::is_numeric(name) && !value.split([' ', ',']).all(is_finite) {
                return Err(element.bad_value(name, value));
            }
            self.xml.extend([" ", name, "=\"", &escape(value), "\""]);
        }
        self.xml.push('>');
        Ok(())
    }

    pub(super) fn text(&mut self, text: &str) {
        self.xml.push_str(&escape(text));
    }

    pub(super) fn close(&mut self, element: &Element) {
        self.xml.extend(["</", &element.name, ">"]);
    }

    /// One tag that closes itself: the crate would take a closing tag for the end of the map.
    pub(super) fn refer_to_tileset(&mut self, first_id: u32, document: usize) {
        self.xml.push_str(&format!(r#"<tileset firstgid="{first_id}" source="{document}"/>"#));
    }

    /// About how many bytes its contents take, in the crate's model and in ours together.
    pub(super) fn decoded_size(&self) -> usize {
        2 * self.xml.len() + ELEMENT_BYTES * self.tags.len()
    }
}

fn is_finite(number: &str) -> bool {
    number.parse().is_ok_and(f32::is_finite)
}

/// Has the crate parse the map, which is `documents[map]`.
pub(super) fn parse(documents: &[Document], map: usize) -> Result<tiled::Map> {
    let last_tag = Cell::new((&*documents[map].source, 0));
    let open = |name: &Path| {
        let document = name.to_str().and_then(|name| documents.get(name.parse::<usize>().ok()?));
        let document = document.ok_or(io::Error::from(io::ErrorKind::NotFound))?;
        Ok::<_, io::Error>(Feed { document, next_tag: 0, rest: &[], last_tag: &last_tag })
    };
    tiled::Loader::with_reader(open).load_tmx_map(map.to_string()).map_err(|error| {
        let (source, offset) = last_tag.get();
        invalid(error).context(source.place(offset))
    })
}

/// The crate's errors name no place. Fed one tag at a time, it fails at the last that it was given.
struct Feed<'a, 'd> {
    document: &'d Document,
    next_tag: usize,
    rest: &'d [u8],
    last_tag: &'a Cell<(&'d Source, usize)>,
}

impl Read for Feed<'_, '_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Document { source, xml, tags } = self.document;
        if self.rest.is_empty()
            && let Some(tag) = tags.get(self.next_tag)
        {
            self.next_tag += 1;
            let end = tags.get(self.next_tag).map_or(xml.len(), |next| next.start);
            self.rest = &xml.as_bytes()[tag.start..end];
            self.last_tag.set((source, tag.offset));
        }
        self.rest.read(buffer)
    }
}
