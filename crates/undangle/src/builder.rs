//! Gathering an entity's components at run time, apart from any world.

use std::fmt;
use std::sync::Arc;

use undangle_storage::{Bundle, Component, Descriptor, Owned, into_values};

/// Components that are chosen at run time, to be given to `spawn` or `insert` in place of a bundle.
///
/// ```
/// # use undangle::prelude::*;
/// struct Health(u32);
/// struct Boss;
///
/// let mut orc = EntityBuilder::new();
/// orc.add(Health(10));
/// for trait_name in ["boss", "green"] {
///     if trait_name == "boss" {
///         orc.add(Boss).add(Health(90));
///     }
/// }
///
/// let mut world = World::new();
/// let orc = world.spawn(orc);
/// assert_eq!(world.get::<Health>(orc)?.0, 90);
/// # Ok::<(), undangle::Error>(())
/// ```
#[derive(Default)]
pub struct EntityBuilder {
    /// No two are of one type.
    pub(crate) values: Vec<Owned>,
    pub(crate) name: Option<String>,
}

impl EntityBuilder {
    /// Makes a builder without components. [`EntityBuilder`] has an example.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a component, in place of any of its type. [`EntityBuilder`] has an example.
    pub fn add<T: Component>(&mut self, component: T) -> &mut Self {
        self.add_bundle((component,))
    }

    /// Adds each component of a bundle. [`build`](Self::build) has an example.
    pub fn add_bundle(&mut self, bundle: impl Bundle) -> &mut Self {
        for value in into_values(bundle) {
            match self.position(value.get().descriptor()) {
                Some(position) => self.values[position] = value,
                None => self.values.push(value),
            }
        }
        self
    }

    /// Names the entity as well. [`build`](Self::build) has an example.
    pub fn set_name(&mut self, name: impl Into<String>) -> &mut Self {
        self.name = Some(name.into());
        self
    }

    /// Says whether it has a `T`. [`get`](Self::get) has an example.
    pub fn has<T: Component>(&self) -> bool {
        self.get::<T>().is_some()
    }

    /// Borrows its `T`, if it has one.
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// struct Health(u32);
    /// struct Cowardly;
    ///
    /// let mut orc = EntityBuilder::new();
    /// orc.add(Health(10)).add(Cowardly);
    /// // Promote it before it is spawned.
    /// orc.get_mut::<Health>().unwrap().0 *= 3;
    /// orc.remove::<Cowardly>();
    /// assert_eq!(orc.get::<Health>().unwrap().0, 30);
    /// assert!(!orc.has::<Cowardly>() && orc.components().len() == 1);
    /// ```
    pub fn get<T: Component>(&self) -> Option<&T> {
        self.values.iter().find_map(|value| value.get().downcast())
    }

    /// Borrows its `T` mutably, if it has one. [`get`](Self::get) has an example.
    pub fn get_mut<T: Component>(&mut self) -> Option<&mut T> {
        self.values.iter_mut().find_map(|value| value.get_mut().downcast())
    }

    /// Takes its `T` out. [`get`](Self::get) has an example.
    pub fn remove<T: Component>(&mut self) -> Option<T> {
        let position = self.position(Descriptor::of::<T>())?;
        self.values.remove(position).downcast()
    }

    /// Returns the types of its components, in the order added. [`get`](Self::get) has an example.
    pub fn components(&self) -> impl ExactSizeIterator<Item = &'static Descriptor> {
        self.values.iter().map(|value| value.get().descriptor())
    }

    /// Takes all that it has, and leaves it empty. It ends a chain of calls, as in
    /// `world.spawn(EntityBuilder::new().add(a).add(b).build())`.
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// struct Health(u32);
    /// struct Speed(u32);
    ///
    /// let mut world = World::new();
    /// let orc = EntityBuilder::new().add_bundle((Health(10), Speed(2))).set_name("orc").build();
    /// let orc = world.spawn(orc);
    /// assert_eq!((world.name(orc)?, world.get::<Speed>(orc)?.0), (Some("orc"), 2));
    /// # Ok::<(), undangle::Error>(())
    /// ```
    pub fn build(&mut self) -> Self {
        std::mem::take(self)
    }

    fn position(&self, ty: &Descriptor) -> Option<usize> {
        self.components().position(|own| own.type_id() == ty.type_id())
    }
}

impl fmt::Debug for EntityBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.components()).finish()
    }
}

/// An [`EntityBuilder`] that is kept. It gives each entity clones of its components.
///
/// ```
/// # use undangle::prelude::*;
/// #[derive(Clone)]
/// struct Health(u32);
///
/// let mut orc = Template::new();
/// orc.add(Health(10)).set_name("orc");
///
/// let mut world = World::new();
/// let grunt = world.spawn(&orc);
/// let chief = world.spawn(orc.builder().add(Health(30)).build());
/// assert_eq!((world.get::<Health>(grunt)?.0, world.get::<Health>(chief)?.0), (10, 30));
/// # Ok::<(), undangle::Error>(())
/// ```
#[derive(Clone, Default)]
pub struct Template {
    steps: Vec<Arc<Step>>,
}

type Step = dyn Fn(&mut EntityBuilder) -> &mut EntityBuilder + Send + Sync;

impl Template {
    /// Makes a template without components. [`Template`] has an example.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a component, in place of any of its type. [`Template`] has an example.
    pub fn add<T: Component + Clone>(&mut self, component: T) -> &mut Self {
        self.add_bundle((component,))
    }

    /// Adds each component of a bundle.
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// #[derive(Clone)]
    /// struct Damage(u32);
    /// #[derive(Clone)]
    /// struct Flaming;
    ///
    /// let mut arrow = Template::new();
    /// arrow.add_bundle((Damage(3), Flaming));
    /// let mut world = World::new();
    /// let volley = [(); 5].map(|()| world.spawn(&arrow));
    /// assert!(volley.iter().all(|&arrow| world.has::<Flaming>(arrow)));
    /// ```
    pub fn add_bundle(&mut self, bundle: impl Bundle + Clone) -> &mut Self {
        self.steps.push(Arc::new(move |builder| builder.add_bundle(bundle.clone())));
        self
    }

    /// Names each entity as well. [`Template`] has an example.
    pub fn set_name(&mut self, name: impl Into<String>) -> &mut Self {
        let name = name.into();
        self.steps.push(Arc::new(move |builder| builder.set_name(&name)));
        self
    }

    /// Returns a builder with clones of its components, for an entity that differs.
    /// [`Template`] has an example.
    pub fn builder(&self) -> EntityBuilder {
        let mut builder = EntityBuilder::new();
        self.steps.iter().for_each(|step| _ = step(&mut builder));
        builder
    }
}

impl fmt::Debug for Template {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Template").finish_non_exhaustive()
    }
}
