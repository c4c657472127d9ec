//! Writing a world, or a subtree of it, section by section.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use rustc_hash::FxHashMap;
use twox_hash::XxHash3_128;

use super::codec::Treatment;
use super::contents::{absence, trigger};
use super::data::{Of, RustType};
use super::encoder::{Encoder, Source};
use super::file::HEADER_LEN;
use super::strangers::StrangePayload;
use super::tables::Tables;
use super::wire::{Output, zigzag};
use super::{Data, Instance, Save};
use crate::entity::Id;
use crate::lifetime::{Edges, SavedCallback, Trigger};
use crate::site::Site;
use crate::storage::{ArchetypeId, ComponentId};
use crate::{Entity, EntitySet, Error, OnTargetDeath, Payload, Result, Scope, World};

/// # Saving
impl World {
    /// Saves the whole state of the game: entities, the components and resources that derive
    /// `Reflect` and serde's traits, ties, named callbacks, time, the random generator, and what
    /// scripts keep. [`Save::skipped`] lists what it had to leave out.
    ///
    /// It fails inside a tick or a callback; [`defer`](Self::defer) it from there.
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// #[derive(Reflect, serde::Serialize, serde::Deserialize)]
    /// struct Follows(Entity);
    ///
    /// let mut world = World::new();
    /// let leader = world.spawn(());
    /// world.spawn_as("scout", (Follows(leader),))?;
    /// let save = world.save()?;
    ///
    /// let mut other = World::new();
    /// other.restore(&save)?;
    /// let followed = other.get::<Follows>(other.find("scout").unwrap())?.0;
    /// assert_eq!(other.uid(followed)?, world.uid(leader)?);
    /// # Ok::<(), undangle::Error>(())
    /// ```
    pub fn save(&mut self) -> Result<Save> {
        self.ensure_at_rest("save")?;
        self.link_types();
        Writer::of_world(self).save().map_err(|error| error.context("cannot save"))
    }

    /// Saves an entity and its subtree, for [`instantiate`](Self::instantiate).
    pub fn save_prefab(&mut self, root: Entity) -> Result<Save> {
        self.link_types();
        let saved = Writer::of_subtree(self, root).and_then(Writer::save);
        saved.map_err(|error| error.context("cannot save a prefab"))
    }

    /// A number that is equal for worlds whose saves would hold the same state, in any process, and
    /// in practice differs otherwise. It costs about as much as a save.
    pub fn checksum(&mut self) -> Result<u128> {
        self.link_types();
        let mut writer = Writer::of_world(self);
        writer.write_state().map_err(|error| error.context("cannot make a checksum"))?;
        Ok(XxHash3_128::oneshot(&writer.encoder.output.0[HEADER_LEN..]))
    }

    /// The name of an instance's component, and whether the world has that instance to save.
    pub(super) fn describe_instance(&self, instance: &Instance) -> (String, bool) {
        let Instance { entity, epoch, ref of } = *instance;
        let component = match of {
            Of::Keyed(component) => Some(*component),
            Of::Rust(RustType(info)) => self.storage.store_of(info.id).map(|store| store.id),
            Of::Unknown { name, is_kept } => {
                let kept = self.saves.strangers.components.get(&**name);
                let is_there = *is_kept && kept.is_some_and(|it| it.contains_key(entity));
                return (name.to_string(), is_there && self.is_alive(entity));
            }
        };
        match component.filter(|&id| self.is_named(id)) {
            Some(id) => {
                let is_there = self.has_dynamic(entity, id) && self.epoch(entity, id) == epoch;
                (self.component_name(id), is_there && self.treatment(id).is_saved())
            }
            None => (String::new(), false),
        }
    }
}

type Runs = Vec<Range<u32>>;

pub(super) fn extend_runs(runs: &mut Runs, more: Range<u32>) {
    match runs.last_mut() {
        _ if more.is_empty() => {}
        Some(last) if last.end == more.start => last.end = more.end,
        _ => runs.push(more),
    }
}

struct Writer<'w> {
    world: &'w World,
    is_prefab: bool,
    /// The entities that are saved, by their numbers.
    members: Vec<Entity>,
    /// For each component that members have: which do.
    rows: BTreeMap<ComponentId, Runs>,
    /// The saved components of each archetype, in the order of iteration, without repeats.
    archetypes: Vec<Vec<ComponentId>>,
    encoder: Encoder,
    tables: Tables<'w>,
    /// What the hints need: each column's component, and each callback's site.
    written_columns: Vec<Option<ComponentId>>,
    sites: Vec<Site>,
    skipped: Vec<String>,
}

impl<'w> Writer<'w> {
    fn new(world: &'w World, is_prefab: bool) -> Self {
        Self {
            world,
            is_prefab,
            members: Vec::new(),
            rows: BTreeMap::new(),
            archetypes: Vec::new(),
            encoder: Encoder::default(),
            tables: Tables::new(world),
            written_columns: Vec::new(),
            sites: Vec::new(),
            skipped: Vec::new(),
        }
    }

    /// Archetypes that differ only in what is not saved will be one after a restore, so their
    /// entities are put together now.
    fn of_world(world: &'w World) -> Self {
        let (mut writer, storage) = (Self::new(world, false), &world.storage);
        let is_saved: Vec<bool> =
            storage.stores().iter().map(|it| world.treatment(it.id).is_saved()).collect();
        let mut groups: Vec<Vec<ArchetypeId>> = Vec::new();
        let mut positions = FxHashMap::default();
        for &archetype in storage.archetype_ids() {
            let saved: Vec<_> =
                storage.components_in(archetype).filter(|id| is_saved[id.index()]).collect();
            let position = *positions.entry(saved).or_insert_with_key(|saved| {
                writer.archetypes.push(saved.clone());
                groups.push(Vec::new());
                groups.len() - 1
            });
            groups[position].push(archetype);
        }

        writer.members.reserve_exact(world.len());
        for archetype in groups.into_iter().flatten() {
            let start = writer.members.len() as u32;
            writer.members.extend_from_slice(storage.entities_in(archetype));
            for component in storage.components_in(archetype) {
                extend_runs(
                    writer.rows.entry(component).or_default(),
                    start..writer.members.len() as u32,
                );
            }
        }
        writer.encoder = Encoder::with_members(&writer.members, storage.slots().span());
        for store in storage.stores() {
            for &entity in store.sparse_entities().unwrap_or_default() {
                writer.add_row(store.id, entity);
            }
        }
        writer
    }

    /// The root is the first member.
    fn of_subtree(world: &'w World, root: Entity) -> Result<Self> {
        let mut writer = Self::new(world, true);
        writer.members.push(root);
        let mut visited = 0;
        while let Some(&member) = writer.members.get(visited) {
            writer.members.extend(world.children(member)?);
            writer.encoder.number(member);
            world.components_of(member).for_each(|component| writer.add_row(component, member));
            visited += 1;
        }
        Ok(writer)
    }

    fn add_row(&mut self, component: ComponentId, member: Entity) {
        let number = self.encoder.number(member);
        extend_runs(self.rows.entry(component).or_default(), number..number + 1);
    }

    fn is_member(&self, entity: Entity) -> bool {
        self.encoder.known_number(entity).is_some_and(|it| (it as usize) < self.members.len())
    }

    /// The entities that are only referred to. A prefab's members are numbered like those.
    fn absent(&self) -> &[Entity] {
        &self.encoder.others.list[if self.is_prefab { self.members.len() } else { 0 }..]
    }

    fn save(mut self) -> Result<Save> {
        self.write_state()?;
        self.write_hints();
        Save::seal(self.encoder.output.0, self.world.save_version(), self.skipped)
    }

    /// The sections that the checksum covers. Those that list what was met come last.
    fn write_state(&mut self) -> Result<()> {
        self.encoder.output.raw(&[0; HEADER_LEN]);
        let sections = [
            Self::write_world,
            Self::write_entities,
            Self::write_names,
            Self::write_ties,
            Self::write_columns,
            Self::write_resources,
            Self::write_states,
            Self::write_callbacks,
            |writer: &mut Self| writer.tables.write_all(&mut writer.encoder),
            Self::write_legend,
        ];
        sections.into_iter().try_for_each(|section| self.block(section))
    }

    fn block(&mut self, write: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let start = self.encoder.output.begin_block();
        write(self).map(|()| self.encoder.output.end_block(start))
    }

    fn write_world(&mut self) -> Result<()> {
        let (world, output) = (self.world, &mut self.encoder.output);
        let (clock, ids) = (&world.clock, &world.storage.ids);
        output.byte(self.is_prefab.into());
        output.number(clock.tick);
        [clock.time, clock.excess, clock.dt, clock.scale]
            .into_iter()
            .for_each(|it| output.float(it));
        [world.rng.state, ids.lineage.0, ids.next_birth]
            .into_iter()
            .for_each(|it| output.number(it));
        Ok(())
    }

    fn write_entities(&mut self) -> Result<()> {
        let mut last_birth = 0;
        self.encoder.output.list(&self.members, |output, &member| {
            match self.world.storage.ids.id(member) {
                Id::Born(birth) => {
                    output.number(zigzag(std::mem::replace(&mut last_birth, birth), birth) + 1)
                }
                Id::Chosen(uid) => {
                    output.byte(0);
                    output.raw(&uid.to_bits().to_be_bytes());
                }
            }
        });
        Ok(())
    }

    fn write_names(&mut self) -> Result<()> {
        let names = &self.world.names;
        let members = if names.are_unused() { &[][..] } else { &self.members };
        let named =
            members.iter().enumerate().filter_map(|(number, &it)| Some((number, names.get(it)?)));
        self.encoder.output.list(named.collect::<Vec<_>>(), |output, (number, name)| {
            output.count(number);
            output.text(name);
        });
        Ok(())
    }

    fn write_ties(&mut self) -> Result<()> {
        let subtree: Option<EntitySet> =
            self.is_prefab.then(|| self.members.iter().copied().collect());
        let is_member = |entity| subtree.as_ref().is_none_or(|members| members.contains(entity));
        let mut ties =
            self.world.ties_of(&self.members, &is_member, &mut |it| self.encoder.number(it));
        if !self.is_prefab {
            let shared = self.world.shared_entities();
            ties.shared =
                shared.map(|(entity, by_world)| (self.encoder.number(entity), by_world)).collect();
        }

        let output = &mut self.encoder.output;
        write_pairs(output, &ties.children);
        output.list(&ties.links, |output, links| {
            output.text(&links.relation);
            output.byte((links.on_target_death == OnTargetDeath::Despawn).into());
            write_edges(output, &links.edges);
        });
        write_edges(output, &ties.holds);
        output.list(ties.shared, |output, (number, by_world)| {
            output.number(number);
            output.byte(by_world.into());
        });
        Ok(())
    }

    fn write_columns(&mut self) -> Result<()> {
        let world = self.world;
        let mut columns = Vec::new();
        for (component, runs) in self.rows.clone().into_iter().filter(|(_, runs)| !runs.is_empty())
        {
            let name = world.component_name(component);
            match world.treatment(component) {
                Treatment::Transient => {}
                Treatment::Skipped(why) => {
                    self.skipped.push(format!("the component {name}, since {why}"))
                }
                _ => columns.push((world.unambiguous(name)?, Some(component), runs)),
            }
        }
        for (name, values) in &world.saves.strangers.components {
            let mut runs = Runs::new();
            let defined = world.registry.lookup(name)?.filter(|&id| world.treatment(id).is_saved());
            let is_replaced = |entity| defined.is_some_and(|id| world.has_dynamic(entity, id));
            for entity in values
                .keys()
                .filter(|&it| self.is_member(it) && !is_replaced(it))
                .collect::<Vec<_>>()
            {
                let number = self.encoder.number(entity);
                extend_runs(&mut runs, number..number + 1);
            }
            columns.extend((!runs.is_empty()).then(|| (name.clone(), None, runs)));
        }
        columns.sort_by(|(a, ..), (b, ..)| a.cmp(b));

        self.encoder.output.count(columns.len());
        for (name, component, runs) in columns {
            self.encoder.output.text(&name);
            write_pairs(
                &mut self.encoder.output,
                &runs.iter().map(|it| [it.start, it.len() as u32]).collect::<Vec<_>>(),
            );
            self.block(|writer| {
                runs.into_iter().try_for_each(|run| writer.write_run(&name, component, run))
            })?;
            self.written_columns.push(component);
        }
        Ok(())
    }

    /// Without a component, the values are strangers.
    fn write_run(
        &mut self,
        name: &str,
        component: Option<ComponentId>,
        run: Range<u32>,
    ) -> Result<()> {
        let (world, entities) = (self.world, &self.members[run.start as usize..run.end as usize]);
        let blame = |entity: Entity| {
            let stranger = component.is_none().then(|| name.to_owned());
            move |error: Error| {
                let name = component.map(|id| world.component_name(id)).or(stranger.clone());
                error.in_field(name.unwrap_or_default()).context(world.describe(entity))
            }
        };
        let treatment = component.map(|id| (id, world.treatment(id)));
        if let Some((_, Treatment::Rust(codec))) = treatment {
            let written = (codec.write_rows)(&world.storage, entities, &mut self.encoder);
            return written.map_err(|(row, error)| blame(entities[row])(error));
        }
        for &entity in entities {
            let (source, data) = match treatment {
                Some((id, Treatment::Keyed(owner))) => {
                    let key = world.key(entity, id).expect("it is listed as having one");
                    (Some(owner), self.tables.saver(owner).component(world, id, key))
                }
                _ => (
                    None,
                    Ok(world.saves.strangers.components[name]
                        .get(entity)
                        .cloned()
                        .unwrap_or_default()),
                ),
            };
            self.tables.write_root(&mut self.encoder, source, data, blame(entity))?;
        }
        Ok(())
    }

    fn write_resources(&mut self) -> Result<()> {
        let world = self.world;
        let (mut saved, mut skipped) = (BTreeMap::new(), BTreeSet::new());
        for (info, value) in world.resources.iter().filter(|_| !self.is_prefab) {
            match (world.treatment_of_type(info.id), world.storage.store_of(info.id)) {
                (Treatment::Rust(codec), Some(store)) => {
                    saved
                        .insert(world.unambiguous(world.component_name(store.id))?, (codec, value));
                }
                (Treatment::Skipped(why), _) => {
                    _ = skipped.insert(format!("the resource {info}, since {why}"))
                }
                _ => {}
            }
        }
        self.skipped.extend(skipped);
        let strangers =
            self.unclaimed(&world.saves.strangers.resources, |name| saved.contains_key(name));

        self.encoder.output.count(saved.len() + strangers.len());
        for (name, (codec, value)) in saved {
            self.encoder.output.text(&name);
            let written = self.block(|writer| (codec.write_resource)(value, &mut writer.encoder));
            written.map_err(|error| error.in_field(&name))?;
        }
        strangers
            .into_iter()
            .try_for_each(|(name, data)| self.write_named(name, None, Ok(data.clone())))
    }

    fn write_states(&mut self) -> Result<()> {
        let world = self.world;
        let names = if self.is_prefab { Vec::new() } else { world.extensions.saved_names() };
        let is_claimed = |name: &str| names.iter().any(|(_, claimed)| claimed == name);
        let strangers = self.unclaimed(&world.saves.strangers.states, is_claimed);

        self.encoder.output.count(names.len() + strangers.len());
        for (extension, name) in &names {
            let state = self.tables.saver(*extension).state(world);
            self.write_named(name, Some(*extension), state)?;
        }
        strangers
            .into_iter()
            .try_for_each(|(name, data)| self.write_named(name, None, Ok(data.clone())))
    }

    /// The strangers whose names the program has not come to use since they were restored.
    fn unclaimed(
        &mut self,
        strangers: &'w BTreeMap<String, Data>,
        is_claimed: impl Fn(&str) -> bool,
    ) -> Vec<(&'w String, &'w Data)> {
        let (claimed, unclaimed): (Vec<_>, _) =
            strangers.iter().filter(|_| !self.is_prefab).partition(|(name, _)| is_claimed(name));
        let describe =
            |(name, _)| format!("what was restored for {name:?} before that was defined");
        self.skipped.extend(claimed.into_iter().map(describe));
        unclaimed
    }

    fn write_named(&mut self, name: &str, source: Source, data: Result<Data>) -> Result<()> {
        self.encoder.output.text(name);
        self.block(|writer| {
            writer.tables.write_root(&mut writer.encoder, source, data, |error| error)
        })
    }

    fn write_callbacks(&mut self) -> Result<()> {
        let (named, unnamed) = self.world.saved_callbacks(self.is_prefab.then_some(&self.members));
        let mut counts = BTreeMap::new();
        for (noun, site) in &unnamed {
            *counts.entry((site.file_and_line(), noun)).or_insert(0) += 1;
        }
        self.skipped.extend(counts.into_iter().map(|(((file, line), noun), count)| {
            let what = if count == 1 { format!("a {noun}") } else { format!("{count} {noun}s") };
            format!("{what} from {file}:{line}, with a function in place of a handler's name")
        }));

        let extensions = self.world.extensions.saved_names();
        self.encoder.output.count(named.len());
        for SavedCallback { owner, site, handler, trigger, data } in named {
            self.write_scope(Some(owner));
            self.encoder.output.text(&*handler);
            self.write_trigger(&trigger);
            let (extension, source, data) = self.payload(&*data, &extensions);
            self.encoder.output.text(extension);
            self.sites.push(site.clone());
            let noun = trigger.noun();
            let blame = move |error: Error| {
                error.in_field("data").context(format_args!("the {noun} from {site}"))
            };
            self.tables.write_root(&mut self.encoder, source, data, blame)?;
        }
        Ok(())
    }

    fn write_scope(&mut self, scope: Option<Scope>) {
        let code = match scope {
            None => 0,
            Some(Scope::World) => 1,
            Some(Scope::Entity(entity)) => 2 + self.encoder.number(entity),
        };
        self.encoder.output.number(code);
    }

    fn write_trigger(&mut self, trigger: &Trigger) {
        let output = &mut self.encoder.output;
        match trigger {
            Trigger::Timer { due, repeat: None } => {
                output.byte(trigger::AFTER);
                output.float(*due);
            }
            Trigger::Timer { due, repeat: Some(repeat) } => {
                output.byte(trigger::EVERY);
                [*due, repeat.start, repeat.period, repeat.periods]
                    .into_iter()
                    .for_each(|it| output.float(it));
            }
            Trigger::Listener { source, event } => {
                output.byte(trigger::EVENT);
                output.text(&**event);
                self.write_scope(*source);
            }
            Trigger::Task => output.byte(trigger::TASK),
        }
    }

    /// The data, with the name of the extension that it is from, if any.
    fn payload<'a>(
        &mut self,
        payload: &'a dyn Payload,
        extensions: &'a [(usize, String)],
    ) -> (&'a str, Source, Result<Data>) {
        if let Some(StrangePayload { extension, data }) = payload.downcast_ref() {
            return (extension, None, Ok(data.clone()));
        }
        for (extension, name) in extensions {
            if let Some(data) = self.tables.saver(*extension).payload(self.world, payload) {
                return (name, Some(*extension), data);
            }
        }
        ("", None, payload.to_value(self.world).map(Data::from_value))
    }

    fn write_legend(&mut self) -> Result<()> {
        let (world, ids) = (self.world, &self.world.storage.ids);
        if !self.is_prefab {
            // That a chosen id has died is state, even if nothing refers to it.
            let mut dead: Vec<_> =
                ids.lived().filter(|&(_, entity)| !world.is_alive(entity)).collect();
            dead.sort_unstable_by_key(|&(uid, _)| uid);
            dead.into_iter().for_each(|(_, entity)| _ = self.encoder.number(entity));
        }
        let mut output = std::mem::take(&mut self.encoder.output);
        output.list(self.absent(), |output, &entity| {
            let (code, uid) = match (ids.choice(entity), world.is_alive(entity)) {
                (Some(choice), false) if choice.has_lived => {
                    (absence::DEAD_CHOSEN, Some(choice.uid))
                }
                (Some(choice), _) => (absence::UNLOADED, Some(choice.uid)),
                (None, true) => (absence::OUTSIDE, world.uid(entity).ok()),
                (None, false) => (absence::DEAD, None),
            };
            output.byte(code);
            uid.inspect(|uid| output.raw(&uid.to_bits().to_be_bytes()));
        });
        output.list(&self.encoder.instances.list, |output, instance| {
            let (name, is_there) = world.describe_instance(instance);
            output.number(self.encoder.known_number(instance.entity).expect("numbered with it"));
            output.text(name);
            output.byte((is_there && self.is_member(instance.entity)).into());
        });
        output.list(&self.encoder.shapes.list, |output, shape| {
            output.list(shape.iter(), |output, name| output.text(&**name));
        });
        output.count(self.encoder.tables.list.len());
        self.encoder.output = output;
        Ok(())
    }

    /// The sections that make a restore more exact, but are no part of the state.
    fn write_hints(&mut self) {
        let (world, mut output) = (self.world, std::mem::take(&mut self.encoder.output));
        output.block(|output| {
            output.list(&self.sites, |output, site| {
                let (file, line) = site.file_and_line();
                output.text(file);
                output.number(line);
            });
            let stores = world.storage.stores().iter().filter(|_| !self.is_prefab);
            let known: Vec<_> =
                stores.map(|it| it.id).filter(|&id| world.treatment(id).is_saved()).collect();
            output.list(&known, |output, &id| output.text(world.component_name(id)));
            output.list(&self.archetypes, |output, components| {
                output.list(components, |output, id| {
                    output.count(known.partition_point(|it| it < id))
                });
            });
        });
        output.block(|output| self.write_handles(output));
        self.encoder.output = output;
    }

    /// What only this world can use: each entity's handle, and each instance's epoch.
    fn write_handles(&self, output: &mut Output) {
        output.raw(&self.world.saves.signature.to_le_bytes());
        let mut last = [0, 0];
        for entity in self.members.iter().chain(self.absent()) {
            let parts = [entity.index() as u64, entity.serial().into()];
            (0..2).for_each(|part| output.number(zigzag(last[part], parts[part])));
            last = parts;
        }
        self.encoder.instances.list.iter().for_each(|instance| output.number(instance.epoch));
        for component in &self.written_columns {
            output.byte(component.is_some().into());
            let Some(store) = component.and_then(|id| self.world.storage.store(id)) else {
                continue;
            };
            output.block(|output| {
                let rows =
                    self.rows[&store.id].iter().filter(|_| store.has_epochs()).cloned().flatten();
                rows.for_each(|number| output.number(store.epoch(self.members[number as usize])));
            });
        }
    }
}

fn write_pairs(output: &mut Output, pairs: &[[u32; 2]]) {
    output.list(pairs, |output, pair| pair.iter().for_each(|&number| output.number(number)));
}

fn write_edges(output: &mut Output, edges: &Edges) {
    write_pairs(output, &edges.by_source);
    write_pairs(output, &edges.by_target);
}
