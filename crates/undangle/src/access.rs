//! What a function's typed parameters reach, and so which others it may run beside.

use std::any::TypeId;
use std::fmt;
use std::sync::Arc;

use undangle_storage::{
    Claims, Component, Descriptor, Error, ErrorKind, Overlap, Result, Terms, TypeFilter,
    short_type_name,
};

use crate::game_states::{Definition, GameState};

/// All that the parameters of one system or one condition reach.
#[derive(Default)]
pub(crate) struct Access {
    pub(crate) claims: Arc<Claims>,
    /// The resources and the like that it borrows, each with whether it writes that.
    shared: Vec<(TypeId, bool)>,
    pub(crate) events_read: Vec<&'static str>,
    pub(crate) events_written: Vec<&'static str>,
    /// Whether it has commands, which later systems must find applied.
    pub(crate) has_commands: bool,
    pub(crate) game_states: Vec<Definition>,
}

impl Access {
    /// Whether one of the two writes a value that the other may borrow.
    pub(crate) fn conflicts_with(&self, other: &Self) -> bool {
        let clashes = |&(ty, writes): &(TypeId, bool)| {
            other.shared.iter().any(|&(its, it_writes)| its == ty && (writes || it_writes))
        };
        self.shared.iter().any(clashes) || self.claims.overlap(&other.claims)
    }
}

/// Gathers an [`Access`], parameter by parameter, and refuses one that conflicts with an earlier one.
#[derive(Default)]
pub struct Declaration {
    access: Access,
    claims: Claims,
    /// The parameter that is being declared.
    current: Option<Parameter>,
    /// The parameter of each claim.
    queries: Vec<Parameter>,
    /// All else that the parameters borrow, each with whether it is written.
    borrows: Vec<(TypeId, bool, Parameter)>,
}

/// One parameter of a function, as errors name it.
#[derive(Clone, Copy)]
struct Parameter {
    number: usize,
    type_name: fn() -> String,
}

impl fmt::Display for Parameter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "parameter {} (`{}`)", self.number, (self.type_name)())
    }
}

impl Declaration {
    /// Says that the function's next parameter, a `P`, is about to be declared.
    pub(crate) fn begin<P>(&mut self) {
        let number = self.current.map_or(1, |earlier| earlier.number + 1);
        self.current = Some(Parameter { number, type_name: short_type_name::<P> });
    }

    fn current(&self) -> Parameter {
        self.current.expect("a parameter has begun")
    }

    pub(crate) fn query<Q: Terms, F: TypeFilter>(&mut self) -> Result<()> {
        let current = self.current();
        self.claims.add::<Q, F>().map_err(|Overlap { earlier, component }| {
            let reason = match earlier.map(|position| self.queries[position]) {
                None => format!("{current} borrows {component} twice, once mutably"),
                Some(earlier) => format!(
                    "{earlier} and {current} can both reach one entity's {component}, and one writes \
                    it; keep them apart with `With` and `Without`, or use one query for both"
                ),
            };
            Error::new(ErrorKind::Aliased, reason)
        })?;
        self.queries.push(current);
        Ok(())
    }

    pub(crate) fn resource<R: Component>(&mut self, writes: bool) -> Result<()> {
        self.shared::<R>(writes, format_args!("the resource {}", Descriptor::of::<R>()))
    }

    /// Declares a value that all systems share, which the type `T` stands for.
    pub(crate) fn shared<T: 'static>(
        &mut self,
        writes: bool,
        what: impl fmt::Display,
    ) -> Result<()> {
        self.access.shared.push((TypeId::of::<T>(), writes));
        self.borrow(TypeId::of::<T>(), writes, what)
    }

    /// Declares something that each system has one of, which the type `T` stands for.
    pub(crate) fn own<T: 'static>(&mut self, what: impl fmt::Display) -> Result<()> {
        self.borrow(TypeId::of::<T>(), true, what)
    }

    fn borrow(&mut self, ty: TypeId, writes: bool, what: impl fmt::Display) -> Result<()> {
        let current = self.current();
        let clash =
            self.borrows.iter().find(|&&(its, it_writes, _)| its == ty && (writes || it_writes));
        if let Some((.., earlier)) = clash {
            let reason = format_args!("{earlier} and {current} both take {what}; keep one of them");
            return Err(Error::new(ErrorKind::Aliased, reason));
        }
        self.borrows.push((ty, writes, current));
        Ok(())
    }

    pub(crate) fn commands(&mut self) {
        self.access.has_commands = true;
    }

    pub(crate) fn reads_event(&mut self, name: &'static str) {
        self.access.events_read.push(name);
    }

    pub(crate) fn writes_event(&mut self, name: &'static str) {
        self.access.events_written.push(name);
    }

    pub(crate) fn game_state<S: GameState>(&mut self) {
        self.access.game_states.push(Definition::of::<S>());
    }

    pub(crate) fn finish(self) -> Access {
        Access { claims: Arc::new(self.claims), ..self.access }
    }
}
