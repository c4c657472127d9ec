//! Rewrites a map's files into documents that are safe to give to the `tiled` crate.
//!
//! The crate trusts its input. It recurses without bound through groups, lists and templates,
//! allocates what `tilecount` says, inflates cells without limit, and indexes past cells that are
//! too few. So this pass bounds or removes each of those, and decodes the cells itself. It also
//! mends what the format allows but the crate refuses or loses.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use undangle::Result;

use super::document::Document;
use super::xml::{Element, Xml};
use super::{data, properties, vocabulary};
use crate::files::{Files, duplicate, invalid};
use crate::limits;
use crate::model::Cells;

pub(super) struct Screened {
    pub(super) documents: Vec<Document>,
    /// The index of the map's own document.
    pub(super) map: usize,
    /// Of each tile layer, in the order of the file.
    pub(super) cells: Vec<Cells>,
    /// Of each of the map's tilesets. The crate does not keep them.
    pub(super) first_ids: Vec<u32>,
}

/// What a document is. Each may name only those listed after it, so there is no cycle.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Role {
    Map,
    Template,
    Tileset,
}

struct Screen<'a, 'l> {
    files: &'a mut Files<'l>,
    documents: Vec<Document>,
    by_path: HashMap<(String, Role), usize>,
    infinite: bool,
    object_ids: HashSet<u32>,
    cells: Vec<Cells>,
    first_ids: Vec<u32>,
}

/// A document that is being written.
struct Draft {
    role: Role,
    document: Document,
    tilesets: usize,
}

pub(super) fn screen(path: &str, files: &mut Files) -> Result<Screened> {
    let mut screen = Screen {
        files,
        documents: Vec::new(),
        by_path: HashMap::new(),
        infinite: false,
        object_ids: HashSet::new(),
        cells: Vec::new(),
        first_ids: Vec::new(),
    };
    let map = screen.file(path.to_owned(), Role::Map)?;
    let Screen { documents, cells, first_ids, .. } = screen;
    Ok(Screened { documents, map, cells, first_ids })
}

impl Screen<'_, '_> {
    /// The index of a file's document. Each file is read once.
    fn file(&mut self, path: String, role: Role) -> Result<usize> {
        let key = (path, role);
        if let Some(&index) = self.by_path.get(&key) {
            return Ok(index);
        }
        let source = Rc::new(self.files.read(&key.0)?);
        let root = match role {
            Role::Map => "map",
            Role::Template => "template",
            Role::Tileset => "tileset",
        };
        let (mut xml, root) = Xml::open(&source, root)?;
        let index = self.document(&mut xml, root, role, Document::new(Rc::clone(&source)))?;
        self.by_path.insert(key, index);
        Ok(index)
    }

    fn document(
        &mut self,
        xml: &mut Xml,
        root: Element,
        role: Role,
        document: Document,
    ) -> Result<usize> {
        let mut draft = Draft { role, document, tilesets: 0 };
        self.element(xml, &mut draft, root, 0)?;
        self.documents.push(draft.document);
        Ok(self.documents.len() - 1)
    }

    /// Copies the open `element`, which lies inside `depth` groups or `depth` lists and classes.
    fn element(
        &mut self,
        xml: &mut Xml,
        draft: &mut Draft,
        mut element: Element,
        depth: usize,
    ) -> Result<()> {
        // A value of several lines is the element's text, not its attribute.
        let is_plain_value = properties::is_value(&element) && !properties::nests(&element);
        if is_plain_value {
            element.set_default("value", xml.text(|_| Ok(()))?);
        }
        let inner_depth = self
            .mend(draft, &mut element)
            .and_then(|()| draft.document.open(&element, &mut self.files.budget))
            .and_then(|()| depth_inside(&element, depth))
            .map_err(|error| xml.at(element.offset, error))?;
        if element.name == "text" {
            draft.document.text(&xml.text(|_| Ok(()))?);
        } else if !is_plain_value {
            self.children(xml, draft, &element, inner_depth)?;
        }
        draft.document.close(&element);
        Ok(())
    }

    fn children(
        &mut self,
        xml: &mut Xml,
        draft: &mut Draft,
        parent: &Element,
        depth: usize,
    ) -> Result<()> {
        let mut cells = None;
        while let Some(child) = xml.child()? {
            let budget = &mut self.files.budget;
            match (parent.name.as_str(), child.name.as_str()) {
                ("layer", "data") if cells.is_some() => {
                    return Err(xml.at(child.offset, invalid("the layer has its cells already")));
                }
                ("layer", "data") if self.infinite => {
                    cells = Some(data::infinite(xml, &child, budget)?);
                }
                ("layer", "data") => cells = Some(data::finite(xml, parent, &child, budget)?),
                (parent, child) if !vocabulary::may_contain(parent, child) => xml.skip()?,
                (_, "tileset") => self.tileset(xml, draft, child)?,
                _ => self.element(xml, draft, child, depth)?,
            }
        }
        if parent.name == "layer" {
            self.cells.push(cells.unwrap_or_else(Cells::none));
        }
        Ok(())
    }

    /// An embedded tileset gets a document too: the crate would hide its errors behind another.
    fn tileset(&mut self, xml: &mut Xml, draft: &mut Draft, element: Element) -> Result<()> {
        let (source, offset) = (Rc::clone(&draft.document.source), element.offset);
        draft.tilesets += 1;
        let first_id = limits::check_tilesets(draft.tilesets)
            .and_then(|()| element.number("firstgid"))
            .map_err(|error| xml.at(offset, error))?;
        let index = match element.get("source") {
            Some(path) => {
                xml.skip()?;
                let path = self.files.resolve(&source.path, path);
                let index = path.and_then(|path| self.file(path, Role::Tileset));
                index.map_err(|error| xml.at(offset, error))?
            }
            None => self.document(xml, element, Role::Tileset, Document::new(source))?,
        };
        draft.document.refer_to_tileset(first_id, index);
        if draft.role == Role::Map {
            self.first_ids.push(first_id);
        }
        Ok(())
    }

    fn mend(&mut self, draft: &Draft, element: &mut Element) -> Result<()> {
        match element.name.as_str() {
            "map" => {
                self.infinite = element.get("infinite") == Some("1");
                element.set_default("version", "1.0");
            }
            "tileset" => {
                element.set("tilecount", 0);
                // The crate would work it out, with arithmetic that can overflow.
                element.set_default("columns", 0);
            }
            "image" => {
                let path = match element.get("source").unwrap_or_default() {
                    "" => String::new(),
                    path => self.files.resolve(&draft.document.source.path, path)?,
                };
                element.set("source", path);
                // Tiled writes no size for an image that it could not find.
                element.set_default("width", 0);
                element.set_default("height", 0);
            }
            "tileoffset" => {
                element.set_default("x", 0);
                element.set_default("y", 0);
            }
            "object" => self.mend_object(draft, element)?,
            "property" | "item" => properties::mend(element)?,
            _ => {}
        }
        Ok(())
    }

    fn mend_object(&mut self, draft: &Draft, object: &mut Element) -> Result<()> {
        // Tiled 1.9 wrote `class`, which the crate lets a template override.
        if let Some(class) = object.get("class").map(str::to_owned) {
            object.set_default("type", class);
        }
        object.set_default("id", 0);
        let id = object.number("id")?;
        if draft.role == Role::Map && id != 0 && !self.object_ids.insert(id) {
            return Err(duplicate(format_args!("duplicate id {id}: an earlier object has it")));
        }
        if let Some(path) = object.get("template") {
            if draft.role != Role::Map {
                return Err(invalid("a template cannot have a template of its own"));
            }
            let path = self.files.resolve(&draft.document.source.path, path)?;
            let index = self.file(path, Role::Template)?;
            self.files.budget.decode(self.documents[index].decoded_size())?;
            object.set("template", index);
        }
        Ok(())
    }
}

fn depth_inside(element: &Element, depth: usize) -> Result<usize> {
    match element.name.as_str() {
        "group" => limits::deeper(depth),
        "property" | "item" if properties::nests(element) => limits::deeper(depth),
        "properties" => Ok(depth),
        // Values nest from 0 again, however many groups their owner is in.
        _ => Ok(0),
    }
}
