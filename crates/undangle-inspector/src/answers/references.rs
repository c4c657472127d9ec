//! Finding references: those to an entity, those from it, or all that are stale.
//!
//! The world indexes children, links and holds. A reference in a value or a callback is found only
//! by looking at every one of those, which may take many frames.

use std::ops::ControlFlow;

use serde::Serialize;
use undangle::dynamic::ComponentId;
use undangle::inspect::{CallbackInfo, CallbackKind, Leaf, Path, Subject};
use undangle::{Entity, EntityState, Result, Scope, World};

use super::Reader;
use super::slice::Slice;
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
    Callback(&'a CallbackInfo<'a>),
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
        Cursor::Global(0)
    }

    /// Scans from a place until time is up, and breaks off with the place to go on from.
    fn scan_from(&mut self, from: Cursor) -> ControlFlow<Cursor> {
        let Reader { world, globals, .. } = self.reader;
        match from {
            Cursor::Global(first) => {
                for (position, (name, subject)) in globals.iter().enumerate().skip(first) {
                    self.ensure_time(Cursor::Global(position))?;
                    self.search_value(*subject, Holder::Global(name));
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
            self.search_value(Subject::Component(entity, id), Holder::Component(entity, id));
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
                label: schedule_of(callback),
            });
        }
        self.search_value(Subject::Data(callback.token), Holder::Callback(callback));
    }

    fn search_value(&mut self, subject: Subject, holder: Holder) {
        let Self { reader, which, slice } = self;
        let (world, longest) = (reader.world, reader.budget.longest_list);
        let mut leaves = 0;
        // What cannot be read shows no references.
        _ = world.visit(subject, |path, leaf| {
            leaves += 1;
            if leaves > longest {
                slice.cut_short(holder.describe(world));
                return ControlFlow::Break(());
            }
            if which.wants(world, &leaf) {
                slice.offer(|| holder.reference(reader, path, &leaf));
            }
            ControlFlow::Continue(())
        });
        reader.budget.spend(leaves);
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
    fn reference(self, reader: &mut Reader, path: &Path, leaf: &Leaf) -> Reference {
        let (from, kind, root) = match self {
            Self::Global(name) => (Endpoint::named(name), Kind::Field, String::new()),
            Self::Component(entity, id) => {
                (reader.endpoint(entity), Kind::Field, reader.world.component_name(id))
            }
            Self::Callback(it) => {
                (reader.scope(it.owner), kind_of(it), format!("{}: data", name_of(it)))
            }
        };
        let path = clip(path);
        let dot =
            if root.is_empty() || path.is_empty() || path.starts_with('[') { "" } else { "." };
        let to = reader.target(leaf).expect("only references are wanted");
        Reference { from, to, kind, label: clip(format_args!("{root}{dot}{path}")) }
    }

    fn describe(self, world: &World) -> String {
        match self {
            Self::Global(name) => clip(name),
            Self::Component(entity, id) => {
                clip(format_args!("{} of {}", world.component_name(id), world.describe(entity)))
            }
            Self::Callback(callback) => format!("the data of {}", name_of(callback)),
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

/// Names a callback by its handler or, for a function, by the line that made it.
fn name_of(callback: &CallbackInfo) -> String {
    callback.handler.map_or_else(|| clip(callback.site), clip)
}

/// Says when a callback runs: `on "hit"`, or `every 2 s, in 0.4 s`.
fn schedule_of(callback: &CallbackInfo) -> String {
    let parts = [
        callback.event.map(|event| clip(format_args!("on {event:?}"))),
        callback.period.map(|period| format!("every {} s", period as f32)),
        callback.due_in.map(|seconds| format!("in {seconds:.1} s")),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
}
