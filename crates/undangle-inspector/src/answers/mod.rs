//! Answering the page's questions, on the game's thread. `page/protocol.js` has the same shapes.

mod details;
mod edits;
mod entities;
mod references;
mod slice;
mod sorted_page;
mod status;
mod tasks;
mod values;

use serde::Serialize;
use undangle::inspect::{Leaf, Subject};
use undangle::{Entity, Error, ErrorKind, Result, Scope, World};

use crate::budget::Budget;
use crate::endpoints::{Endpoint, Endpoints};
use crate::failures::Failures;
use crate::pause::Pause;
use crate::question::Question;
use crate::timing::Timing;

/// All that lasts from one question to the next.
#[derive(Default)]
pub(crate) struct Session {
    pub(crate) pause: Pause,
    pub(crate) timing: Timing,
    pub(crate) failures: Failures,
    pub(crate) stage: Stage,
    endpoints: Endpoints,
}

/// How far the game has come, and whether the page knows.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Stage {
    #[default]
    Running,
    Ended,
    /// A page has fetched all that it needs of the game's end.
    EndConfirmed,
}

/// What it takes to answer a question that changes nothing.
struct Reader<'a> {
    world: &'a World,
    /// Resources and scripts' storage, with their names.
    globals: &'a [(String, Subject)],
    endpoints: &'a mut Endpoints,
    budget: &'a mut Budget,
}

impl Reader<'_> {
    fn find(&self, handle: &str) -> Result<Entity> {
        self.endpoints.find(self.world, handle)
    }

    fn endpoint(&mut self, entity: Entity) -> Endpoint {
        self.endpoints.entity(self.world, entity)
    }

    fn scope(&mut self, scope: Scope) -> Endpoint {
        scope.entity().map_or_else(|| Endpoint::named("world"), |entity| self.endpoint(entity))
    }

    /// Describes what a leaf refers to, if it is a reference.
    fn target(&mut self, leaf: &Leaf) -> Option<Endpoint> {
        match leaf {
            Leaf::Entity(entity) => Some(self.endpoint(*entity)),
            Leaf::Instance(instance) => Some(self.endpoints.instance(self.world, *instance)),
            _ => None,
        }
    }
}

impl Session {
    /// Answers a question, in JSON.
    pub(crate) fn answer(
        &mut self,
        question: Question,
        world: &mut World,
        budget: &mut Budget,
    ) -> Result<Vec<u8>> {
        let globals = &world.subjects();
        let mut reader = Reader { world, globals, endpoints: &mut self.endpoints, budget };
        match question {
            Question::Components => json(entities::components(world)),
            Question::Entities { filter, window } => json(reader.entities(&filter, window)),
            Question::Children { entity, window } => json(reader.children(&entity, window)?),
            Question::Entity { entity } => json(reader.details(&entity)?),
            Question::Chain { entity, of, window } => json(reader.chain(&entity, of, window)?),
            Question::References { which, window } => json(reader.references(&which, window)?),
            Question::Tasks { window } => json(reader.tasks(window)),
            Question::Values(values) => json(reader.values(&values)?),
            Question::Errors { window } => json(self.errors(world, window)),
            Question::Status => json(self.status(world)),
            Question::ConfirmEnd => {
                if self.stage == Stage::Ended {
                    self.stage = Stage::EndConfirmed;
                }
                json(())
            }
            Question::Edit(_) | Question::Pause { .. } | Question::Step
                if self.stage != Stage::Running =>
            {
                Err(Error::new(ErrorKind::Invalid, "the game has ended"))
            }
            Question::Edit(edit) => {
                let (subject, path, value) = reader.resolve_edit(&edit)?;
                world.edit(subject, &path, value).and_then(json)
            }
            Question::Pause { paused } => {
                self.pause.set(paused);
                json(())
            }
            Question::Step => {
                self.pause.step();
                json(())
            }
        }
    }
}

fn json(answer: impl Serialize) -> Result<Vec<u8>> {
    serde_json::to_vec(&answer).map_err(Error::other)
}
