//! The one error type.

use std::{fmt, iter};

use crate::entity::Entity;

/// A result whose error is undangle's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What was tried, on which entity, and why it failed. One pointer wide.
///
/// ```
/// # use undangle::{prelude::*, ErrorKind};
/// let mut world = World::new();
/// let orc = world.spawn((10_u32,));
/// world.despawn(orc)?;
///
/// let error = world.get::<u32>(orc).unwrap_err();
/// assert_eq!(error.kind(), ErrorKind::Dead);
/// assert_eq!(error.entity(), Some(orc));
/// # Ok::<(), undangle::Error>(())
/// ```
#[derive(Clone)]
pub struct Error(Box<Details>);

#[derive(Clone)]
struct Details {
    kind: ErrorKind,
    entity: Option<Entity>,
    /// What was tried, outermost first, each part ending in ": ".
    context: String,
    /// The field at fault inside a value, such as `.pos.x`.
    path: String,
    reason: String,
    traceback: Option<String>,
}

/// The class of an [`Error`], for code that reacts to some and passes on the others.
/// [`Error`] has an example.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The entity has been despawned, or belongs to another world.
    Dead,
    /// The entity is known, but is not here now.
    Unloaded,
    /// The entity is being despawned, or the component is being removed.
    Dying,
    /// The instance that a reference names has gone, though its entity lives.
    Stale,
    /// The entity lacks the component, or the world lacks the resource or system.
    Missing,
    /// One value would be borrowed twice, once of them mutably.
    Aliased,
    /// A type or a name was given twice.
    Duplicate,
    /// No component, field or system has that name.
    UnknownName,
    /// A value has the wrong type or range, or a call is not allowed at this moment.
    Invalid,
    /// An order or a hierarchy would run in a circle.
    Cycle,
    /// A documented limit was reached.
    Limit,
    /// A file could not be read or written.
    Io,
    /// The bytes are not a whole, sound save.
    Damaged,
    /// The save is from a later undangle, or from a later version of the game.
    TooNew,
    /// A script failed.
    Script,
    /// An error of the game's own; see [`Error::other`].
    Other,
}

impl Error {
    /// Makes an error of the given kind.
    ///
    /// ```
    /// # use undangle::{prelude::*, Error, ErrorKind};
    /// # let mut world = World::new();
    /// let chest = world.spawn(());
    /// let full = Error::new(ErrorKind::Limit, "the chest is full").about(chest);
    /// assert_eq!((full.kind(), full.entity()), (ErrorKind::Limit, Some(chest)));
    /// assert_eq!(Error::invalid("a price cannot be negative").kind(), ErrorKind::Invalid);
    /// ```
    #[cold]
    pub fn new(kind: ErrorKind, reason: impl fmt::Display) -> Self {
        Self(Box::new(Details {
            kind,
            entity: None,
            context: String::new(),
            path: String::new(),
            reason: reason.to_string(),
            traceback: None,
        }))
    }

    /// Makes an error of the game's own, to return from a system or a callback.
    ///
    /// ```
    /// # use undangle::Error;
    /// let error = Error::other("it is locked").context("cannot open the door");
    /// assert_eq!(error.to_string(), "cannot open the door: it is locked");
    /// assert_eq!(error.reason(), "it is locked");
    /// ```
    pub fn other(reason: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Other, reason)
    }

    /// Says that there is no `what` called `name`, and suggests the nearest of the `known` names.
    ///
    /// ```
    /// let error = undangle::Error::unknown_name("spell", "firebal", ["fireball", "heal"]);
    /// assert_eq!(error.to_string(), r#"unknown spell "firebal"; did you mean "fireball"?"#);
    /// ```
    #[cold]
    pub fn unknown_name(
        what: impl fmt::Display,
        name: &str,
        known: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Self {
        let hint = nearest_name(name, known).map(|nearest| format!("; did you mean {nearest:?}?"));
        let hint = hint.unwrap_or_default();
        Self::new(ErrorKind::UnknownName, format_args!("unknown {what} {name:?}{hint}"))
    }

    /// Returns the class of this error. [`Error`] has an example.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// Returns the entity that this error is about, if any. [`Error`] has an example.
    pub fn entity(&self) -> Option<Entity> {
        self.0.entity
    }

    /// Says why it failed, without what was tried and without the traceback.
    /// [`other`](Self::other) has an example.
    pub fn reason(&self) -> String {
        match self.0.path.trim_start_matches('.') {
            "" => self.0.reason.clone(),
            path => format!("{path}: {}", self.0.reason),
        }
    }

    /// Returns the script's call stack, for an error that came from a script.
    ///
    /// ```
    /// # use undangle::Error;
    /// let error = Error::other("no mana").with_traceback("spells.lua:4: in function 'cast'");
    /// assert!(error.traceback().is_some_and(|calls| calls.contains("cast")));
    /// assert_eq!(error.reason(), "no mana");
    /// ```
    pub fn traceback(&self) -> Option<&str> {
        self.0.traceback.as_deref()
    }

    /// Puts what was being tried in front of the message. [`other`](Self::other) has an example.
    #[cold]
    #[must_use]
    pub fn context(mut self, attempt: impl fmt::Display) -> Self {
        self.0.context = format!("{attempt}: {}", self.0.context);
        self
    }

    /// Says that the fault lies inside the field `name`. Called from the inside out, it builds
    /// a path such as `Transform.pos.x`.
    ///
    /// ```
    /// # use undangle::Error;
    /// let error = Error::invalid("too heavy").in_element(0).in_key("left").in_field("Pockets");
    /// assert_eq!(error.reason(), "Pockets[left][1]: too heavy");
    /// ```
    #[cold]
    #[must_use]
    pub fn in_field(mut self, name: impl fmt::Display) -> Self {
        self.0.path = format!(".{name}{}", self.0.path);
        self
    }

    /// Adds a script's call stack. [`traceback`](Self::traceback) has an example.
    #[must_use]
    pub fn with_traceback(mut self, traceback: impl Into<String>) -> Self {
        self.0.traceback = Some(traceback.into());
        self
    }

    /// Works like [`Self::in_field`], for an element of a list. Messages count from 1, as scripts
    /// do. [`in_field`](Self::in_field) has an example.
    #[cold]
    #[must_use]
    pub fn in_element(self, index: usize) -> Self {
        self.in_key(index + 1)
    }

    /// Works like [`Self::in_field`], for an entry of a map.
    /// [`in_field`](Self::in_field) has an example.
    #[cold]
    #[must_use]
    pub fn in_key(mut self, key: impl fmt::Display) -> Self {
        self.0.path = format!("[{key}]{}", self.0.path);
        self
    }

    /// Makes an error of the kind [`ErrorKind::Invalid`]. [`new`](Self::new) has an example.
    pub fn invalid(reason: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Invalid, reason)
    }

    /// Says which entity the error is about. [`new`](Self::new) has an example.
    #[must_use]
    pub fn about(mut self, entity: Entity) -> Self {
        self.0.entity = Some(entity);
        self
    }

    /// A text that is equal for repeats of one fault, though each names another entity, tick or number.
    #[doc(hidden)]
    pub fn fingerprint(&self) -> String {
        let Details { kind, entity, context, reason, .. } = &*self.0;
        if entity.is_some() {
            return format!("{kind:?} {context}");
        }
        // A script's error begins with its file and line, whose digits do matter.
        let (place, text) =
            reason.split_once(": ").filter(|_| *kind == ErrorKind::Script).unwrap_or(("", reason));
        let mut around_names = text.split("entity \"");
        let first = around_names.next().unwrap_or_default();
        let rest =
            around_names.map(|named| named.split_once('"').map_or(named, |(_, after)| after));
        let wording: String = iter::once(first)
            .chain(rest)
            .flat_map(str::chars)
            .filter(|c| !c.is_ascii_digit())
            .collect();
        format!("{kind:?} {context} {place} {wording}")
    }
}

/// The known name that `name` is most likely a misspelling of.
pub fn nearest_name(
    name: &str,
    known: impl IntoIterator<Item = impl AsRef<str>>,
) -> Option<String> {
    // Comparing is quadratic, and nobody misspells a name this long.
    const LONGEST: usize = 100;
    if name.len() > LONGEST {
        return None;
    }
    let lower_case = name.to_lowercase();
    let tolerance = name.chars().count().div_ceil(3);
    known
        .into_iter()
        .filter(|candidate| candidate.as_ref().len() <= LONGEST)
        .map(|candidate| {
            let candidate = candidate.as_ref();
            (strsim::osa_distance(&lower_case, &candidate.to_lowercase()), candidate.to_owned())
        })
        .filter(|(distance, _)| *distance <= tolerance)
        .min()
        .map(|(_, candidate)| candidate)
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.0.context, self.reason())?;
        match &self.0.traceback {
            Some(traceback) => write!(f, "\n{traceback}"),
            None => Ok(()),
        }
    }
}

/// The same as `Display`, because this is what `unwrap` and a failing `main` print.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}

/// Unwraps a result, for the few calls that have none to return. The panic is blamed on the user's line.
#[inline(always)]
#[track_caller]
pub fn or_panic<T>(result: Result<T>) -> T {
    match result {
        Ok(value) => value,
        Err(error) => panic!("{error}"),
    }
}

#[cfg(feature = "serde")]
impl serde::ser::Error for Error {
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self::invalid(message)
    }
}

#[cfg(feature = "serde")]
impl serde::de::Error for Error {
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self::invalid(message)
    }

    fn invalid_type(found: serde::de::Unexpected<'_>, expected: &dyn serde::de::Expected) -> Self {
        let found = match found {
            serde::de::Unexpected::Unit => "nil".to_owned(),
            serde::de::Unexpected::Bytes(_) => "a reference".to_owned(),
            serde::de::Unexpected::Seq | serde::de::Unexpected::Map => "a table".to_owned(),
            other => other.to_string(),
        };
        Self::invalid(format_args!("expected {expected}, got {found}"))
    }

    fn unknown_variant(found: &str, expected: &'static [&'static str]) -> Self {
        let expected = Vec::from_iter(expected.iter().map(|name| format!("{name:?}")));
        Self::invalid(format_args!("expected {}, got {found:?}", expected.join(" or ")))
    }
}
