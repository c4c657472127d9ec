//! The files that maps share: tilesets, templates, images and projects. Each is read once.
//!
//! A map names templates and tilesets, a template names tilesets, and a tileset names images and
//! templates whose tilesets are not opened. So files cannot name each other in a circle.

use std::collections::HashMap;
use std::rc::Rc;

use undangle::Result;

use super::document;
use super::element::Element;
use super::images::Images;
use super::objects::{ObjectData, TilesetData, TilesetList, object_of_template};
use super::project::Projects;
use super::properties::Classes;
use super::tilesets::TilesetReader;
use crate::files::Files;

pub(super) struct Library<'a, 'l> {
    pub(super) files: &'a mut Files<'l>,
    /// Those of the map that is being read.
    pub(super) classes: Rc<Classes>,
    pub(super) images: Images,
    projects: Projects,
    known: Known,
}

/// The files that have been read with the current classes, by path.
#[derive(Default)]
struct Known {
    tilesets: HashMap<String, Rc<TilesetData>>,
    templates: HashMap<String, Rc<ObjectData>>,
    /// The templates of collision shapes.
    shapes: HashMap<String, Rc<ObjectData>>,
}

impl<'a, 'l> Library<'a, 'l> {
    pub(super) fn new(files: &'a mut Files<'l>) -> Self {
        let (classes, images, projects, known) = Default::default();
        Self { files, classes, images, projects, known }
    }

    /// Finds the classes for the map at `path`. What has been read with other classes is of no use.
    pub(super) fn begin_map(&mut self, path: &str) -> Result<()> {
        let classes = self.projects.classes_for(path, self.files)?;
        if !Rc::ptr_eq(&classes, &self.classes) {
            (self.classes, self.known) = (classes, Known::default());
        }
        Ok(())
    }

    /// Reads the tilesets of a map or a template.
    pub(super) fn tilesets_of(&mut self, owner: &Element) -> Result<TilesetList> {
        let mut list = TilesetList::default();
        owner.all("tileset").try_for_each(|it| list.add(it, self.tileset(it)?))?;
        Ok(list)
    }

    /// Reads a `tileset`, or the file that it names.
    fn tileset(&mut self, element: &Element) -> Result<Rc<TilesetData>> {
        let Some(path) = element.given("source") else { return self.tileset_contents(element) };
        let path = element.locate(self.files.resolve(element.file(), path))?;
        if !self.known.tilesets.contains_key(&path) {
            let tileset = self.with_file(&path, "tileset", Self::tileset_contents);
            self.known.tilesets.insert(path.clone(), element.locate(tileset)?);
        }
        Ok(Rc::clone(&self.known.tilesets[&path]))
    }

    fn tileset_contents(&mut self, element: &Element) -> Result<Rc<TilesetData>> {
        let Self { files, classes, images, known, .. } = self;
        TilesetReader { files, classes, images, shapes: &mut known.shapes }
            .read(element)
            .map(Rc::new)
    }

    /// Reads an `object` of a map, with what it takes from its template.
    pub(super) fn object(
        &mut self,
        element: &Element,
        tilesets: &TilesetList,
    ) -> Result<ObjectData> {
        let template =
            element.given("template").map(|path| self.template(element, path)).transpose()?;
        let none = ObjectData::default();
        let template = template.as_deref().unwrap_or(&none);
        ObjectData::read(element, template, tilesets, (&self.classes, self.files))
    }

    /// Gives the template that `user` names.
    fn template(&mut self, user: &Element, path: &str) -> Result<Rc<ObjectData>> {
        let path = user.locate(self.files.resolve(user.file(), path))?;
        if !self.known.templates.contains_key(&path) {
            let template = self.with_file(&path, "template", Self::template_contents);
            self.known.templates.insert(path.clone(), Rc::new(user.locate(template)?));
        }
        Ok(Rc::clone(&self.known.templates[&path]))
    }

    fn template_contents(&mut self, root: &Element) -> Result<ObjectData> {
        let (object, tilesets) = (object_of_template(root)?, self.tilesets_of(root)?);
        self.object(object, &tilesets)
    }

    fn with_file<T>(
        &mut self,
        path: &str,
        root: &'static str,
        read: fn(&mut Self, &Element) -> Result<T>,
    ) -> Result<T> {
        let source = self.files.read(path)?;
        let root = document::parse(&source, root, &mut self.files.budget)?;
        read(self, &root)
    }
}
