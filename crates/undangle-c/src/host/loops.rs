//! The loops that are open in one world, and the changes that wait for them to end.
//!
//! A loop has the addresses of whole columns. So while one is open, nothing may run that could move a
//! row: no spawn with components, no despawn, and no callback.

use std::ffi::c_void;
use std::mem;

use undangle::dynamic::{ComponentId, RawRun, Site};
use undangle::{Error, ErrorKind, Result, World};

use super::Host;
use crate::handles::UndangleEntity;

/// Entities that lie side by side, and their values.
#[repr(C)]
pub struct UndangleBatch {
    entities: *const UndangleEntity,
    /// At least 1.
    count: usize,
    /// For each term that reads or writes, in their order, an array with a value for each entity.
    columns: *const *mut c_void,
}

/// A loop in progress. All that it points to holds until `undangle_end_loop`.
#[repr(C)]
pub struct UndangleLoop {
    batches: *const UndangleBatch,
    count: usize,
    pub(crate) number: u64,
}

type Change = Box<dyn FnOnce(&mut World) -> Result<()>>;

/// The loops of one world.
#[derive(Default)]
pub(crate) struct Loops {
    open: Vec<Buffers>,
    /// Those of ended loops, so that a new one allocates nothing.
    spare: Vec<Buffers>,
    last_number: u64,
    /// Each with the line that has asked for it, if that is known.
    waiting: Vec<(Option<Site>, Change)>,
}

/// What one loop points to.
#[derive(Default)]
struct Buffers {
    number: u64,
    batches: Vec<UndangleBatch>,
    columns: Vec<*mut c_void>,
}

impl Loops {
    #[inline]
    pub(crate) fn are_open(&self) -> bool {
        !self.open.is_empty()
    }

    /// Begins a loop. `lent` are the components that it hands out, each with whether it writes them.
    pub(crate) fn begin<'w>(
        &mut self,
        runs: impl Iterator<Item = RawRun<'w>>,
        lent: &[(ComponentId, bool)],
    ) -> UndangleLoop {
        let Buffers { mut batches, mut columns, .. } = self.spare.pop().unwrap_or_default();
        batches.clear();
        columns.clear();
        for run in runs {
            columns.extend(lent.iter().map(|&(id, writes)| {
                let column = if writes { run.column_mut(id) } else { run.column(id) };
                column.expect("the query requires it").as_ptr().cast()
            }));
            // An `Entity` is its bits.
            let (entities, count) = (run.entities().as_ptr().cast(), run.entities().len());
            batches.push(UndangleBatch { entities, count, columns: std::ptr::null() });
        }
        for (batch, columns) in batches.iter_mut().zip(columns.chunks(lent.len())) {
            batch.columns = columns.as_ptr();
        }
        self.last_number += 1;
        let (first, count, number) = (batches.as_ptr(), batches.len(), self.last_number);
        self.open.push(Buffers { number, batches, columns });
        UndangleLoop { batches: first, count, number }
    }

    /// Ends a loop. Loops may end in any order.
    pub(crate) fn end(&mut self, number: u64) -> Result<()> {
        let position = self.open.iter().rposition(|it| it.number == number);
        let position = position.ok_or_else(|| Error::new(ErrorKind::Dead, "the loop has ended"))?;
        self.spare.push(self.open.remove(position));
        Ok(())
    }

    /// Ends every loop, and says whether there was any.
    pub(crate) fn end_all(&mut self) -> bool {
        let were_open = self.are_open();
        self.spare.append(&mut self.open);
        were_open
    }
}

impl Host {
    /// Makes a change that may move rows: now, or once no loop is open. A failure then is reported.
    #[inline]
    pub(crate) fn change(
        &self,
        world: &mut World,
        site: Option<Site>,
        change: impl FnOnce(&mut World) -> Result<()> + 'static,
    ) -> Result<()> {
        if !self.loops.borrow().are_open() {
            return change(world);
        }
        self.loops.borrow_mut().waiting.push((site, Box::new(change)));
        Ok(())
    }

    /// Makes the changes that have waited, in their order, unless a loop is still open.
    pub(crate) fn catch_up(&self, world: &mut World) {
        if self.loops.borrow().are_open() {
            return;
        }
        let waiting = mem::take(&mut self.loops.borrow_mut().waiting);
        for (site, change) in waiting {
            if let Err(error) = change(world) {
                let place = site.map(|site| format!(" at {site}")).unwrap_or_default();
                world.report(
                    error.context(format_args!("skipped a change that a loop has made{place}")),
                );
            }
        }
    }
}
