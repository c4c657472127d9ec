//! Finding the project that a map belongs to, and reading its classes.
//!
//! A map does not name its project. So that is the one in the nearest folder, from the map's own
//! upwards, that has any.

use std::collections::HashMap;
use std::rc::Rc;

use undangle::{ErrorKind, Result};

use super::element::Element;
use super::properties::{Class, Classes, properties_of};
use super::{document, json};
use crate::errors::invalid;
use crate::files::{Files, Source};
use crate::{limits, paths};

pub(crate) const PROJECT_EXTENSION: &str = "tiled-project";

/// The projects that have been looked for. Each folder is listed once, and each file read once.
#[derive(Default)]
pub(super) struct Projects {
    by_folder: HashMap<String, Rc<[Project]>>,
    /// What a map without a project has.
    no_classes: Rc<Classes>,
}

struct Project {
    path: String,
    /// The folders that Tiled shows as its own.
    folders: Vec<String>,
    classes: Rc<Classes>,
}

impl Projects {
    /// Gives the classes of the map at `path`.
    pub(super) fn classes_for(&mut self, path: &str, files: &mut Files) -> Result<Rc<Classes>> {
        for folder in std::iter::successors(paths::parent(path), |it| paths::parent(it)) {
            if let Some(project) = choose(&self.in_folder(folder, files)?, path)? {
                return Ok(Rc::clone(&project.classes));
            }
        }
        Ok(Rc::clone(&self.no_classes))
    }

    fn in_folder(&mut self, folder: &str, files: &mut Files) -> Result<Rc<[Project]>> {
        if !self.by_folder.contains_key(folder) {
            files.budget.decode(folder.len())?;
            // A folder that cannot be listed has no project that Tiled could have opened either.
            let mut names = files.list(folder).unwrap_or_default();
            // macOS leaves a hidden file of its own beside each that it copies.
            names.retain(|it| {
                paths::has_extension(it, &[PROJECT_EXTENSION]) && !it.starts_with("._")
            });
            let projects = names.iter().map(|name| Project::read(paths::join(folder, name), files));
            self.by_folder.insert(folder.to_owned(), projects.collect::<Result<_>>()?);
        }
        Ok(Rc::clone(&self.by_folder[folder]))
    }
}

/// Chooses among the projects of one folder: those that list a folder of the map go first.
fn choose<'p>(projects: &'p [Project], map: &str) -> Result<Option<&'p Project>> {
    let has_map = |folder: &String| folder.is_empty() || paths::inside(folder, map) != map;
    let mut candidates: Vec<_> =
        projects.iter().filter(|it| it.folders.iter().any(has_map)).collect();
    if candidates.is_empty() {
        candidates.extend(projects);
    }
    candidates.retain(|project| !project.classes.0.is_empty());
    match candidates.windows(2).find(|pair| pair[0].classes.0 != pair[1].classes.0) {
        Some([first, second]) => Err(invalid(format_args!(
            "{map}: both {} and {} could be its project, and their classes differ; remove one",
            first.path, second.path
        ))),
        _ => Ok(candidates.first().copied().or(projects.first())),
    }
}

impl Project {
    fn read(path: String, files: &mut Files) -> Result<Self> {
        let source = files.read(&path)?;
        let root = json::parse(&source, "project", &mut files.budget)?;
        let folders = root.all("folder").map(|it| it.locate(files.resolve(&path, &it.text)));
        let folders = folders.collect::<Result<_>>()?;

        let old_source = object_types(&root, files)?;
        let old = old_source.iter().map(|it| document::parse(it, "objecttypes", &mut files.budget));
        let old = old.collect::<Result<Vec<_>>>()?;
        let classes = || root.all("type").filter(|it| it.get("type") == Some("class"));
        let written = || old.iter().flat_map(|it| it.all("objecttype")).chain(classes());
        let names = written().map(|it| it.required("name")).collect::<Result<Vec<_>>>()?;
        let unread = names.iter().copied().zip(written()).collect();
        let mut reader = ClassReader { unread, classes: Classes::default(), files };
        names.iter().try_for_each(|name| reader.read(name, 0))?;
        Ok(Self { path, folders, classes: Rc::new(reader.classes) })
    }
}

/// Reads the file in which a project from before Tiled 1.9 has its objects' classes. Tiled does without
/// one that is missing.
fn object_types(project: &Element, files: &mut Files) -> Result<Option<Source>> {
    let Some(path) = project.given("objectTypesFile") else { return Ok(None) };
    let path = project.locate(files.resolve(project.file(), path))?;
    match files.read(&path) {
        Err(error) if error.kind() == ErrorKind::Io => {
            files
                .warnings
                .push(format!("{}: its object types are left out: {error}", project.file()));
            Ok(None)
        }
        source => source.map(Some),
    }
}

/// Reads each class after those that its members are of.
struct ClassReader<'e, 'f, 'l> {
    unread: HashMap<&'e str, &'e Element<'e>>,
    classes: Classes,
    files: &'f mut Files<'l>,
}

impl ClassReader<'_, '_, '_> {
    /// Reads a class that `depth` others wait for, unless that has begun. So a circle ends.
    fn read(&mut self, name: &str, depth: usize) -> Result<()> {
        let Some(element) = self.unread.remove(name) else { return Ok(()) };
        let (depth, mut inside) = (element.locate(limits::deeper(depth))?, vec![element]);
        while let Some(inner) = inside.pop() {
            if let Some(name) = inner.get("propertytype") {
                self.read(name, depth)?;
            }
            inside.extend(&inner.children);
        }

        let defaults = self.classes.own_fields(element, self.files)?;
        let deepest = defaults.values().map(|value| value.depth()).max().unwrap_or(0);
        element.locate(limits::deeper(deepest))?;
        let types = properties_of(element).filter_map(|it| {
            let class = it.get("propertytype").map(str::to_owned);
            Some((it.get("name")?.to_owned(), (it.get("type")?.to_owned(), class)))
        });
        let mut uses: Vec<_> = element.all("use").map(|it| it.text.clone()).collect();
        // Tiled has a dozen, and they are searched for each object.
        uses.truncate(64);
        self.classes.0.insert(name.to_owned(), Class { uses, types: types.collect(), defaults });
        Ok(())
    }
}
