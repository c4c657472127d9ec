//! Writing a world, or a subtree of it, section by section.

mod callbacks;
mod legend;
mod values;

use std::collections::BTreeMap;
use std::ops::Range;

use twox_hash::XxHash3_128;

pub(super) use self::callbacks::{WITHOUT_A_NAME, list_callbacks};
use crate::entity::Id;
use crate::lifetime::Edges;
use crate::save::encoder::Encoder;
use crate::save::file::HEADER_LEN;
use crate::save::instance::Of;
use crate::save::tables::Tables;
use crate::save::wire::{Output, policy, stage, zigzag};
use crate::save::{Instance, Save};
use crate::site::Site;
use crate::storage::{ArchetypeId, ComponentId};
use crate::{Entity, EntitySet, Error, OnTargetDeath, Result, World};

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
        Writer::of_world(self).save().map_err(|error| error.context("cannot save"))
    }

    /// Saves an entity and its subtree, for [`instantiate`](Self::instantiate).
    pub fn save_prefab(&mut self, root: Entity) -> Result<Save> {
        let saved = Writer::of_subtree(self, root).and_then(Writer::save);
        saved.map_err(|error| error.context("cannot save a prefab"))
    }

    /// A number that is equal for worlds whose saves would hold the same state, in any process, and
    /// in practice differs otherwise. It costs about as much as a save.
    pub fn checksum(&mut self) -> Result<u128> {
        if self.levels.is_any_leaving() {
            return Err(Error::invalid("cannot make a checksum while a level is half unloaded"));
        }
        let mut writer = Writer::of_world(self);
        writer.write_state().map_err(|error| error.context("cannot make a checksum"))?;
        Ok(XxHash3_128::oneshot(&writer.encoder.output.0[HEADER_LEN..]))
    }

    /// The name of an instance's component, and whether the world has that instance to save.
    pub(super) fn describe_instance(&self, instance: &Instance) -> (String, bool) {
        if let Instance { entity, of: Of::Unknown { name, is_kept }, .. } = instance {
            let kept = self.saves.strangers.components.get(&**name);
            let is_there = *is_kept && kept.is_some_and(|it| it.contains_key(*entity));
            return (name.to_string(), is_there && self.is_alive(*entity));
        }
        match self.component_of_instance(instance).filter(|&id| self.is_named(id)) {
            Some(id) => {
                let is_there = self.has_instance(instance) && self.treatment(id).is_saved();
                (self.component_name(id), is_there)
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
    /// The entities that are saved, by their numbers. Those of unloaded levels come last.
    members: Vec<Entity>,
    living_count: usize,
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
            living_count: 0,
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
        let groups: Vec<Vec<ArchetypeId>>;
        (writer.archetypes, groups) =
            storage.archetypes_alike(|id| is_saved[id.index()]).into_iter().unzip();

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
        writer.living_count = writer.members.len();
        let shelved = world.unloaded_members();
        writer.members.extend(&shelved);
        writer.encoder = Encoder::with_members(&writer.members, storage.slots().span());
        for store in storage.stores() {
            for &entity in store.sparse_entities().unwrap_or_default() {
                writer.add_row(store.id, entity);
            }
        }
        for (entity, values) in
            shelved.into_iter().filter_map(|it| Some((it, world.levels.values_of(it)?)))
        {
            values.components().for_each(|component| writer.add_row(component, entity));
        }
        writer
    }

    /// The root is the first member.
    fn of_subtree(world: &'w World, root: Entity) -> Result<Self> {
        let mut writer = Self::new(world, true);
        world.ensure_staying(root)?;
        for member in world.with_descendants(vec![root]) {
            writer.members.push(member);
            writer.encoder.number(member);
            world.components_of(member).for_each(|component| writer.add_row(component, member));
        }
        writer.living_count = writer.members.len();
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
            Self::write_levels,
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
        // Whoever is given a prefab must not learn the game's dice from it.
        let dice = if self.is_prefab { 0 } else { world.rng.state };
        [dice, ids.lineage.0, ids.next_birth].into_iter().for_each(|it| output.number(it));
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
                    output.raw(&uid.to_saved());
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
            output.byte(match links.on_target_death {
                OnTargetDeath::Unlink => policy::UNLINK,
                OnTargetDeath::Despawn => policy::DESPAWN,
            });
            write_edges(output, &links.edges);
        });
        write_edges(output, &ties.holds);
        output.list(ties.shared, |output, (number, by_world)| {
            output.number(number);
            output.byte(by_world.into());
        });
        Ok(())
    }

    fn write_levels(&mut self) -> Result<()> {
        let levels = if self.is_prefab {
            Vec::new()
        } else {
            self.world.saved_levels(|it| self.encoder.number(it))
        };
        self.encoder.output.count(self.members.len() - self.living_count);
        self.encoder.output.list(levels, |output, level| {
            output.text(level.name);
            output.byte(match level.unloaded_since {
                None => stage::LOADED,
                Some(_) if level.renewed.is_empty() => stage::UNLOADED,
                Some(_) => stage::RESET,
            });
            level.unloaded_since.inspect(|&since| output.float(since));
            output.list(level.roots, Output::number);
            if !level.renewed.is_empty() {
                output.list(level.renewed, Output::number);
            }
        });
        Ok(())
    }
}

fn write_pairs(output: &mut Output, pairs: &[[u32; 2]]) {
    output.list(pairs, |output, pair| pair.iter().for_each(|&number| output.number(number)));
}

fn write_edges(output: &mut Output, edges: &Edges) {
    write_pairs(output, &edges.by_source);
    write_pairs(output, &edges.by_target);
}
