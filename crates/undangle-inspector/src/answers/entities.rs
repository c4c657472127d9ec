//! Lists of entities: those that match a filter, and the children of one.

use serde::Serialize;
use undangle::dynamic::ComponentId;
use undangle::{Entity, Result, Uid, World};

use super::Reader;
use super::slice::Slice;
use crate::endpoints::Endpoint;
use crate::question::{Cursor, Filter, Window};
use crate::text::clip;

const COMPONENTS_IN_A_ROW: usize = 4;

#[derive(Serialize)]
pub(super) struct EntityRow {
    entity: Endpoint,
    components: Vec<String>,
    has_children: bool,
}

#[derive(Serialize)]
pub(super) struct ComponentCount {
    id: usize,
    name: String,
    count: usize,
}

pub(super) fn components(world: &World) -> Vec<ComponentCount> {
    let describe = |(id, count): (ComponentId, usize)| ComponentCount {
        id: id.index(),
        name: clip(world.component_name(id)),
        count,
    };
    world.component_counts().map(describe).collect()
}

impl Reader<'_> {
    pub(super) fn entities(&mut self, filter: &Filter, window: Window) -> Slice<EntityRow> {
        let (world, mut slice) = (self.world, Slice::new(window));
        let Some(mut matcher) = Matcher::new(self, filter) else { return slice };
        let first = if let Some(Cursor::Slot(slot)) = window.from { slot } else { 0 };
        for slot in first..world.slot_count() {
            if self.budget.is_spent() {
                slice.stop_before(Cursor::Slot(slot), world.slot_count());
                break;
            }
            if let Some(entity) = world.entity_in_slot(slot).filter(|&it| matcher.passes(world, it))
            {
                slice.offer(|| self.row(entity));
            }
        }
        slice
    }

    pub(super) fn children(&mut self, parent: &str, window: Window) -> Result<Slice<EntityRow>> {
        let (parent, mut slice) = (self.find(parent)?, Slice::new(window));
        let mut children = self.world.children(parent).into_iter().flatten();
        for child in children.by_ref().take(self.budget.longest_list) {
            slice.offer(|| self.row(child));
        }
        if children.next().is_some() {
            slice.cut_short("the children".to_owned());
        }
        Ok(slice)
    }

    fn row(&mut self, entity: Entity) -> EntityRow {
        let world = self.world;
        let components = world.components_of(entity).take(COMPONENTS_IN_A_ROW);
        EntityRow {
            entity: self.endpoint(entity),
            components: components.map(|id| clip(world.component_name(id))).collect(),
            has_children: world.children(entity).is_ok_and(|mut it| it.next().is_some()),
        }
    }
}

/// A [`Filter`], made ready for one world.
struct Matcher {
    with: Vec<ComponentId>,
    without: Vec<ComponentId>,
    roots: bool,
    /// In lower case.
    words: Vec<String>,
    handle: Option<Entity>,
    /// Compared entity by entity, since [`World::find`] may stop to build an index.
    uid: Uid,
    /// A buffer for one name in lower case.
    name: String,
}

impl Matcher {
    /// Prepares a filter. It gives `None` if that asks for a component that nothing has.
    fn new(reader: &Reader, filter: &Filter) -> Option<Self> {
        let in_use: Vec<_> = reader.world.component_counts().map(|(id, _)| id).collect();
        let component = |index: &usize| in_use.iter().copied().find(|id| id.index() == *index);
        let (text, mut name) = (filter.text.trim(), String::new());
        Some(Self {
            with: filter.with.iter().map(component).collect::<Option<_>>()?,
            without: filter.without.iter().filter_map(component).collect(),
            roots: filter.roots,
            words: text
                .split_whitespace()
                .map(|word| lower_case(word, &mut name).to_owned())
                .collect(),
            handle: reader.find(text).ok(),
            uid: Uid::parse(text).unwrap_or_else(|| Uid::named(text)),
            name,
        })
    }

    fn passes(&mut self, world: &World, entity: Entity) -> bool {
        let has = |&id: &ComponentId| world.has_dynamic(entity, id);
        self.with.iter().all(has)
            && !self.without.iter().any(has)
            && (!self.roots || matches!(world.parent(entity), Ok(None)))
            && (self.words.is_empty() || self.matches_text(world, entity))
    }

    fn matches_text(&mut self, world: &World, entity: Entity) -> bool {
        let name = world.name(entity).ok().flatten().unwrap_or_default();
        let name = lower_case(name, &mut self.name);
        self.words.iter().all(|word| name.contains(word))
            || self.handle == Some(entity)
            || world.uid(entity).is_ok_and(|uid| uid == self.uid)
    }
}

fn lower_case<'a>(text: &str, buffer: &'a mut String) -> &'a str {
    buffer.clear();
    if text.is_ascii() {
        buffer.push_str(text);
        buffer.make_ascii_lowercase();
    } else {
        buffer.extend(text.chars().flat_map(char::to_lowercase));
    }
    buffer
}
