//! Who may see an entity.

use smallvec::SmallVec;
use undangle::{Cause, Entity, EntitySet, Relation, Result, World};

use crate::recorder::{Recorder, Subscriptions, TagChange};
use crate::schema::own_relation;
use crate::{Concealed, Replicated, SEES_AS, VISIBLE_TO};

#[derive(PartialEq)]
pub(super) enum Audience {
    /// No client: it is not replicated, though something that is may refer to it.
    Nobody,
    /// The clients that have one of these roles. A client's roles are its own entity and those
    /// that it sees as.
    Roles(SmallVec<[Entity; 2]>),
    Everyone,
}

impl Audience {
    /// Reads the audience of an entity that has [`Replicated`]. A client's entity admits `itself`.
    fn of(world: &World, entity: Entity, visible_to: Relation, itself: Option<Entity>) -> Self {
        if !world.has::<Concealed>(entity) {
            return Self::Everyone;
        }
        let linked = world.links(entity, visible_to).into_iter().flatten();
        Self::Roles(linked.chain(itself).collect())
    }

    pub(super) fn includes(&self, roles: &EntitySet) -> bool {
        match self {
            Self::Nobody => false,
            Self::Roles(admitted) => admitted.iter().any(|&role| roles.contains(role)),
            Self::Everyone => true,
        }
    }
}

/// Reads visibility from the world.
pub(super) struct Visibility {
    visible_to: Relation,
    sees_as: Relation,
    /// The entities of those that have joined.
    pub(super) clients: EntitySet,
    /// What each entity's audience was as it lost [`Replicated`]. The dead cannot be asked later.
    pub(super) last_audiences: Recorder<(Entity, Audience)>,
}

impl Visibility {
    pub(super) fn new(world: &mut World, subscriptions: &Subscriptions) -> Result<Self> {
        let (visible_to, sees_as) =
            (own_relation(world, VISIBLE_TO)?, own_relation(world, SEES_AS)?);

        let last_audiences = Recorder::new(subscriptions);
        last_audiences.on_tag(world, TagChange::Removed, move |world, entity, cause| {
            let audience = match cause {
                Cause::Remove | Cause::Recreate => Audience::Nobody,
                _ => Audience::of(world, entity, visible_to, None),
            };
            Some((entity, audience))
        });
        Ok(Self { visible_to, sees_as, clients: EntitySet::new(), last_audiences })
    }

    pub(super) fn audience_of(&self, world: &World, entity: Entity) -> Audience {
        let itself = self.clients.contains(entity).then_some(entity);
        if !world.has::<Replicated>(entity) {
            return itself.map_or(Audience::Nobody, |it| Audience::Roles([it][..].into()));
        }
        Audience::of(world, entity, self.visible_to, itself)
    }

    pub(super) fn roles_of(&self, world: &World, client: Entity) -> impl Iterator<Item = Entity> {
        std::iter::once(client).chain(world.links(client, self.sees_as).into_iter().flatten())
    }

    /// Fails for a role that is not alive.
    pub(super) fn visible_to(
        &self,
        world: &World,
        role: Entity,
    ) -> Result<impl Iterator<Item = Entity>> {
        world.linked_by(role, self.visible_to)
    }
}
