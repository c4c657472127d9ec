//! What the C API keeps beside each world, and the way from a handle to both.

mod loops;
mod worlds;

use std::cell::{OnceCell, RefCell};
use std::collections::VecDeque;

use undangle::dynamic::{ComponentId, Loose, Site};
use undangle::reflect::Value;
use undangle::{Result, Save, World};
use undangle_inspector::Inspector;
use undangle_lua::{Options, Scripts};

pub(crate) use self::loops::Loops;
pub use self::loops::UndangleLoop;
pub(crate) use self::worlds::{add, call, call_outside_loops, lend, peek, remove};
use crate::arguments::{UndangleString, null};
use crate::handles::{UndangleType, UndangleWorld};
use crate::types::Type;

/// A line of the host's source, for errors to blame. `UNDANGLE_HERE` makes one.
#[repr(C)]
pub struct UndangleSite {
    file: UndangleString,
    line: u32,
}

/// A type as a component of one world.
#[derive(Clone, Copy)]
pub(crate) struct Component {
    pub(crate) id: ComponentId,
    pub(crate) ty: &'static Type,
    /// The type's, copied to save a load.
    size: usize,
}

/// A callback that is running.
pub(crate) struct Frame {
    /// An event's data may be of no form that C can read, which matters only if it tries.
    pub(crate) arguments: Result<Vec<Value>>,
    pub(crate) result: Value,
}

/// What belongs to one world beside the world itself. Callbacks call back in, so it is only ever
/// shared, and none of its cells is borrowed while code of the host's runs.
pub(crate) struct Host {
    pub(crate) handle: UndangleWorld,
    /// By type.
    components: RefCell<Vec<Option<Component>>>,
    /// The file that was last blamed, as it was given.
    last_site: RefCell<Option<(Vec<u8>, Site)>>,
    /// Room for the values of a spawn.
    pub(crate) values: RefCell<Vec<Loose>>,
    pub(crate) loops: RefCell<Loops>,
    pub(crate) frames: RefCell<Vec<Frame>>,
    /// The reports that have been taken from the world, and not yet by the host.
    pub(crate) reports: RefCell<VecDeque<String>>,
    /// The save whose bytes are lent.
    pub(crate) last_save: RefCell<Option<Save>>,
    pub(crate) options: RefCell<Options>,
    pub(crate) scripts: OnceCell<Scripts>,
    pub(crate) inspector: RefCell<Option<Inspector>>,
}

impl Host {
    fn new(handle: UndangleWorld) -> Self {
        Self {
            handle,
            components: RefCell::default(),
            last_site: RefCell::default(),
            values: RefCell::default(),
            loops: RefCell::default(),
            frames: RefCell::default(),
            reports: RefCell::default(),
            last_save: RefCell::default(),
            options: RefCell::default(),
            scripts: OnceCell::new(),
            inspector: RefCell::default(),
        }
    }

    /// A type that this world has used, if it has that size.
    #[inline(always)]
    pub(crate) fn known(&self, ty: UndangleType, size: usize) -> Option<Component> {
        // SAFETY: the borrow ends in this line, so nothing can write meanwhile.
        let known = (*unsafe { self.components.try_borrow_unguarded() }.ok()?.get(ty as usize)?)?;
        (known.size == size).then_some(known)
    }

    /// A type as this world's component, which it becomes at its first use.
    pub(crate) fn component(&self, world: &mut World, ty: UndangleType) -> Result<Component> {
        if let Some(&Some(known)) = self.components.borrow().get(ty as usize) {
            return Ok(known);
        }
        let (position, ty) = (ty as usize, Type::find(ty)?);
        let component = Component { id: ty.register(world)?, ty, size: ty.size() };
        let mut components = self.components.borrow_mut();
        let len = components.len().max(position + 1);
        components.resize(len, None);
        Ok(*components[position].insert(component))
    }

    /// As [`component`](Self::component), and fails unless it has that size.
    #[inline(always)]
    pub(crate) fn sized(
        &self,
        world: &mut World,
        ty: UndangleType,
        size: usize,
    ) -> Result<Component> {
        self.known(ty, size).map_or_else(
            || Type::find(ty)?.ensure_size(size).and_then(|()| self.component(world, ty)),
            Ok,
        )
    }

    /// A line of the host's. Another in the same file as the last takes no lock.
    pub(crate) fn site(&self, site: &UndangleSite) -> Result<Site> {
        let file = site.file.bytes().ok_or_else(|| null("the site's file"))?;
        let mut last = self.last_site.borrow_mut();
        last.take_if(|(known, _)| known != file);
        let new = || (file.to_vec(), Site::script(&String::from_utf8_lossy(file), site.line));
        Ok(last.get_or_insert_with(new).1.at_line(site.line))
    }

    /// The world's scripts, which it gets when they are first needed.
    pub(crate) fn scripts(&self, world: &mut World) -> Result<&Scripts> {
        if let Some(scripts) = self.scripts.get() {
            return Ok(scripts);
        }
        let scripts = Scripts::with_options(world, &self.options.borrow())?;
        Ok(self.scripts.get_or_init(|| scripts))
    }
}
