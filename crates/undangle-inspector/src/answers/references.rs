//! Finding references: those to an entity, those from it, or all that are stale.
//!
//! The world indexes children, links and holds. A reference in a value or a callback is found only
//! by looking at every one of those, which may take many frames.

use std::ops::ControlFlow;

use serde::Serialize;
use undangle::dynamic::ComponentId;
use undangle::inspect::{Area, CallbackInfo, CallbackKind, Leaf, Mention, Origin, Subject};
use undangle::{Entity, EntityState, Result, Scope, World};

use super::Reader;
use super::slice::Slice;
use super::tasks::{name_of, schedule_of};
use crate::endpoints::Endpoint;
use crate::question::{Cursor, Which, Window};
use crate::text::clip;

#[derive(Serialize)]
pub(super) struct Reference {
    from: Endpoint,
    to: Endpoint,
    kind: Kind,
    label: String,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
enum Kind {
    Field,
    Variable,
    Parent,
    Link,
    Hold,
    Timer,
    Listener,
    Task,
}

/// What has a value that is searched.
#[derive(Clone, Copy)]
enum Holder<'a> {
    Global(&'a str),
    Component(Entity, ComponentId),
    Data(&'a CallbackInfo<'a>),
    /// Functions and coroutines, and all else that scripts reach. Each mention says where it is.
    Scripts,
}

struct Search<'a> {
    reader: Reader<'a>,
    which: Which<Entity>,
    slice: Slice<Reference>,
}

impl Reader<'_> {
    pub(super) fn references(
        self,
        which: &Which<String>,
        window: Window,
    ) -> Result<Slice<Reference>> {
        let which = match which {
            Which::From(handle) => Which::From(self.find(handle)?),
            Which::To(handle) => Which::To(self.find(handle)?),
            Which::Stale => Which::Stale,
        };
        let mut search = Search { reader: self, which, slice: Slice::new(window) };
        let from = window.from.unwrap_or_else(|| search.begin());
        if let ControlFlow::Break(next) = search.scan_from(from) {
            search.slice.stop_before(next, search.reader.world.slot_count());
        }
        Ok(search.slice)
    }
}

impl Search<'_> {
    /// Lists what takes no scan, and says where the scan starts.
    fn begin(&mut self) -> Cursor {
        let world = self.reader.world;
        match self.which {
            Which::From(source) => {
                self.search_components(source);
                self.list_ties(Kind::Parent, "", world.parent(source).ok().flatten());
                for (relation, name, _) in world.relations() {
                    self.list_ties(
                        Kind::Link,
                        name,
                        world.links(source, relation).into_iter().flatten(),
                    );
                }
                self.list_ties(Kind::Hold, "", world.holds(source));
                return Cursor::Callback(0);
            }
            Which::To(target) => {
                self.list_ties(Kind::Hold, "", world.held_by(target));
                for (relation, name, _) in world.relations() {
                    let sources = world.linked_by(target, relation).into_iter().flatten();
                    self.list_ties(Kind::Link, name, sources);
                }
                self.list_ties(Kind::Parent, "", world.children(target).into_iter().flatten());
            }
            Which::Stale => {}
        }
        Cursor::Scripts
    }

    /// Scans from a place until time is up, and breaks off with the place to go on from.
    fn scan_from(&mut self, from: Cursor) -> ControlFlow<Cursor> {
        let Reader { world, globals, .. } = self.reader;
        match from {
            Cursor::Scripts => {
                self.search(Area::Scripts, Holder::Scripts);
                self.scan_from(Cursor::Global(0))
            }
            Cursor::Global(first) => {
                for (position, (name, subject)) in globals.iter().enumerate().skip(first) {
                    self.ensure_time(Cursor::Global(position))?;
                    // The scripts' state has been searched with the rest of their values.
                    if !matches!(subject, Subject::State(_)) {
                        self.search(Area::Value(*subject), Holder::Global(name));
                    }
                }
                self.scan_from(Cursor::Callback(0))
            }
            Cursor::Callback(first) => {
                for callback in world.callbacks(first) {
                    self.ensure_time(Cursor::Callback(callback.position))?;
                    self.search_callback(&callback);
                }
                match self.which {
                    Which::From(_) => ControlFlow::Continue(()),
                    Which::To(_) | Which::Stale => self.scan_from(Cursor::Slot(0)),
                }
            }
            Cursor::Slot(first) => (first..world.slot_count()).try_for_each(|slot| {
                self.ensure_time(Cursor::Slot(slot))?;
                if let Some(entity) = world.entity_in_slot(slot) {
                    self.search_components(entity);
                }
                ControlFlow::Continue(())
            }),
        }
    }

    fn ensure_time(&mut self, next: Cursor) -> ControlFlow<Cursor> {
        match self.reader.budget.is_spent() {
            true => ControlFlow::Break(next),
            false => ControlFlow::Continue(()),
        }
    }

    /// Lists ties between the entity that is asked about and each of `others`.
    fn list_ties(&mut self, kind: Kind, label: &str, others: impl IntoIterator<Item: Into<Scope>>) {
        let mut others = others.into_iter();
        for other in others.by_ref().take(self.reader.budget.longest_list) {
            let (from, to) = match self.which {
                Which::From(source) => (source.into(), other.into()),
                Which::To(target) => (other.into(), target.into()),
                Which::Stale => return,
            };
            self.slice.offer(|| Reference {
                from: self.reader.scope(from),
                to: self.reader.scope(to),
                kind,
                label: clip(label),
            });
        }
        if others.next().is_some() {
            self.slice.cut_short("its children, links or holds".to_owned());
        }
    }

    fn search_components(&mut self, entity: Entity) {
        for id in self.reader.world.components_of(entity) {
            self.search(Area::Value(Subject::Component(entity, id)), Holder::Component(entity, id));
        }
    }

    /// Lists a callback's references. One that watches something else ties its owner to that, and
    /// any other refers to its owner.
    fn search_callback(&mut self, callback: &CallbackInfo) {
        let Self { reader, which, slice } = self;
        let (owner, kind) = (callback.owner, kind_of(callback));
        let watched = callback.source.filter(|&source| source != owner);
        let is_wanted = match *which {
            Which::From(source) if owner != source.into() => return,
            Which::From(_) => watched.is_some(),
            Which::To(target) => watched.unwrap_or(owner) == target.into(),
            Which::Stale => false,
        };
        if is_wanted {
            slice.offer(|| Reference {
                from: match watched {
                    Some(_) => reader.scope(owner),
                    None => Endpoint::named(&name_of(callback)),
                },
                to: reader.scope(watched.unwrap_or(owner)),
                kind,
                label: activity_of(reader.world, callback),
            });
        }
        self.search(Area::Value(Subject::Data(callback.token)), Holder::Data(callback));
        // Any other search has been through all callbacks' functions at once.
        if matches!(self.which, Which::From(_)) {
            self.search(Area::Callback(callback.token), Holder::Scripts);
        }
    }

    fn search(&mut self, area: Area, holder: Holder) {
        let Self { reader, which, slice } = self;
        let world = reader.world;
        let extent = world.search(area, reader.budget.longest_list, |mention| {
            if which.wants(world, mention.leaf()) {
                slice.offer(|| holder.reference(reader, &mention));
            }
        });
        // What cannot be read shows no references.
        let extent = extent.unwrap_or_default();
        if extent.is_cut_short {
            slice.cut_short(holder.describe(world));
        }
        reader.budget.spend(extent.values);
    }
}

impl Which<Entity> {
    fn wants(self, world: &World, leaf: &Leaf) -> bool {
        let (target, instance) = match leaf {
            Leaf::Entity(entity) => (*entity, None),
            Leaf::Instance(instance) => (instance.entity(), Some(*instance)),
            _ => return false,
        };
        match self {
            Self::From(_) => true,
            Self::To(wanted) => target == wanted,
            Self::Stale => match world.state(target) {
                EntityState::Alive => instance.is_some_and(|it| !world.has_instance(it)),
                EntityState::Unloaded => false,
                EntityState::Dead => true,
            },
        }
    }
}

impl Holder<'_> {
    fn reference(self, reader: &mut Reader, mention: &Mention) -> Reference {
        let path = mention.path();
        let (is_from_variable, path) = (path.is_from_variable(), clip(path));
        let plain = if is_from_variable { Kind::Variable } else { Kind::Field };
        // A variable's path stands by itself, and is followed by what has led to it.
        let label_under = |root: &str, via: &str| match is_from_variable {
            true => clip(format_args!("{path} ({via})")),
            false if path.is_empty() || path.starts_with('[') => clip(format_args!("{root}{path}")),
            false => clip(format_args!("{root}.{path}")),
        };
        let (from, kind, label) = match (self, mention.origin()) {
            (Self::Global(name), _) | (_, Origin::State(name)) => {
                (Endpoint::named(name), plain, path)
            }
            (Self::Component(entity, id), _) => {
                let name = reader.world.component_name(id);
                (reader.endpoint(entity), plain, label_under(&name, &format!("in {name}")))
            }
            (Self::Data(callback), _) => {
                let root = format!("{}: data", name_of(callback));
                let label = label_under(&root, &title_of(callback));
                (reader.scope(callback.owner), kind_of(callback), label)
            }
            (Self::Scripts, Origin::Callback(callback)) => {
                let label = match is_from_variable {
                    true => clip(format_args!("{path} ({})", title_of(&callback))),
                    false => clip(format_args!("{}: {path}", name_of(&callback))),
                };
                (reader.scope(callback.owner), kind_of(&callback), label)
            }
            (Self::Scripts, _) => (Endpoint::named("scripts"), plain, path),
        };
        let to = reader.target(mention.leaf()).expect("a mention is a reference");
        Reference { from, to, kind, label }
    }

    fn describe(self, world: &World) -> String {
        match self {
            Self::Global(name) => clip(name),
            Self::Component(entity, id) => {
                clip(format_args!("{} of {}", world.component_name(id), world.describe(entity)))
            }
            Self::Data(callback) => format!("the data of {}", name_of(callback)),
            Self::Scripts => "the scripts' storage and variables".to_owned(),
        }
    }
}

fn kind_of(callback: &CallbackInfo) -> Kind {
    match callback.kind {
        CallbackKind::Timer => Kind::Timer,
        CallbackKind::Listener => Kind::Listener,
        _ => Kind::Task,
    }
}

/// Says which callback it is: `timer "regenerate"`, or `task from main.lua:8`.
fn title_of(callback: &CallbackInfo) -> String {
    let noun = match callback.kind {
        CallbackKind::Timer => "timer",
        CallbackKind::Listener => "listener",
        _ => "task",
    };
    match callback.handler {
        Some(handler) => clip(format_args!("{noun} {handler:?}")),
        None => clip(format_args!("{noun} from {}", callback.site)),
    }
}

/// Says when a callback runs and, for a script's task, where it waits: `at ai.lua:12, in 0.4 s`.
fn activity_of(world: &World, callback: &CallbackInfo) -> String {
    let schedule = schedule_of(callback);
    match world.waiting_calls(callback.token).first() {
        Some(call) => clip(format_args!("at {}, {schedule}", call.site)),
        None => schedule,
    }
}
