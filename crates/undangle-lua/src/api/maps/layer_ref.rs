//! Which layer a script holds, through edits of its map.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use undangle::{Error, Result};
use undangle_maps::{Level, Map};

use super::open::OpenMap;

/// The payload of a layer's object.
pub(super) struct LayerRef {
    pub(super) open: Rc<OpenMap>,
    /// Where it was last found.
    last: RefCell<Place>,
}

/// A layer in one version of a map.
#[derive(Clone)]
pub(super) struct Place {
    pub(super) map: Arc<Map>,
    pub(super) level: usize,
    pub(super) layer: usize,
}

/// What a layer is known by in any version of its map.
pub(super) struct LayerKey<'a> {
    pub(super) level: &'a str,
    pub(super) level_id: Option<&'a str>,
    pub(super) name: &'a str,
    pub(super) id: Option<i64>,
    pub(super) position: usize,
}

impl LayerRef {
    pub(super) fn new(open: Rc<OpenMap>, place: Place) -> Rc<Self> {
        Rc::new(Self { open, last: RefCell::new(place) })
    }

    /// Finds it in the map as that is now.
    pub(super) fn place(&self) -> Result<Place> {
        let mut last = self.last.borrow_mut();
        if !Arc::ptr_eq(&last.map, &self.open.version.borrow().map) {
            *last = last.key().find(&self.open)?;
        }
        Ok(last.clone())
    }

    /// Gives its place now, or else its last.
    pub(super) fn last_place(&self) -> Place {
        self.place().unwrap_or_else(|_| self.last.borrow().clone())
    }
}

impl Place {
    pub(super) fn level(&self) -> &Level {
        &self.map.levels()[self.level]
    }

    pub(super) fn layer(&self) -> &undangle_maps::Layer {
        &self.level().layers[self.layer]
    }

    pub(super) fn key(&self) -> LayerKey<'_> {
        let (level, layer) = (self.level(), self.layer());
        let level_id = level.id.as_deref();
        LayerKey {
            level: &level.name,
            level_id,
            name: &layer.name,
            id: layer.id,
            position: self.layer,
        }
    }
}

impl LayerKey<'_> {
    /// Finds the layer by its id, or else by its name.
    pub(super) fn find(&self, open: &OpenMap) -> Result<Place> {
        let map = open.map();
        let found = self.find_level(&map).and_then(|level| {
            let layers = &map.levels()[level].layers;
            // Its old position goes first, for layers that share a name or an id.
            let positions = || [self.position].into_iter().chain(0..layers.len());
            let positions = || positions().filter_map(|it| Some((it, layers.get(it)?)));
            let by_id = positions().find(|(_, layer)| self.id.is_some() && layer.id == self.id);
            let (layer, _) =
                by_id.or_else(|| positions().find(|(_, layer)| layer.name == self.name))?;
            Some((level, layer))
        });
        let (level, layer) = found.ok_or_else(|| {
            Error::invalid(format_args!(
                "the map {:?} no longer has the layer {:?} of the level {:?}",
                open.path, self.name, self.level
            ))
        })?;
        Ok(Place { map, level, layer })
    }

    /// A level that has had an `iid` is known by nothing else, since LDtk hands its name on.
    fn find_level(&self, map: &Map) -> Option<usize> {
        let levels = || map.levels().iter();
        let by_id = levels().position(|it| it.id.is_some() && it.id.as_deref() == self.level_id);
        let has_had_iid = self.level_id.is_some_and(|id| !id.starts_with('#'));
        by_id.or_else(|| levels().position(|it| !has_had_iid && it.name == self.level))
    }
}
