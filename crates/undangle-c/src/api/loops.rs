//! Loops over whole columns.

use std::mem::MaybeUninit;

use smallvec::SmallVec;
use undangle::{Error, ErrorKind};

use super::lookups::{UNDANGLE_WITHOUT, UndangleTerm};
use crate::arguments::{array, give, null};
use crate::handles::UndangleWorld;
use crate::host::{UndangleLoop, call};
use crate::status::UndangleStatus;

/// Begins a loop over the entities that match `count` terms, of which at least one reads or writes.
///
/// Until the last open loop ends, no value moves. A spawn's components, a despawn, an addition, a
/// removal and an event wait for that. Whatever would run scripts or callbacks fails.
///
/// # Safety
/// `terms` points to that many.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn undangle_begin_loop(
    world: UndangleWorld,
    terms: *const UndangleTerm,
    count: usize,
    r#loop: Option<&mut MaybeUninit<UndangleLoop>>,
) -> UndangleStatus {
    call(world, |world, host| {
        let (mut lent, mut without) = (SmallVec::<[_; 8]>::new(), SmallVec::<[_; 8]>::new());
        // SAFETY: the caller's promise.
        for &term in unsafe { array(terms, count, "the list of terms") }? {
            let component = host.sized(world, term.r#type, term.size)?;
            if term.usage == UNDANGLE_WITHOUT {
                without.push(component.id);
                continue;
            }
            let writes = term.writes()?;
            if lent.iter().any(|&(id, other_writes)| id == component.id && (writes || other_writes))
            {
                let reason =
                    format_args!("the loop writes {} and has it twice", component.ty.descriptor);
                return Err(Error::new(ErrorKind::Aliased, reason));
            }
            lent.push((component.id, writes));
        }
        if lent.is_empty() {
            return Err(Error::invalid("a loop needs a term that reads or writes"));
        }
        let with: SmallVec<[_; 8]> = lent.iter().map(|&(id, _)| id).collect();
        give(r#loop, || Ok(host.loops.borrow_mut().begin(world.raw_runs(&with, &without), &lent)))
    })
}

/// Ends a loop. If it is the last, the changes that have waited are made; one that fails is reported.
#[unsafe(no_mangle)]
pub extern "C" fn undangle_end_loop(
    world: UndangleWorld,
    r#loop: Option<&UndangleLoop>,
) -> UndangleStatus {
    call(world, |world, host| {
        host.loops.borrow_mut().end(r#loop.ok_or_else(|| null("the loop"))?.number)?;
        host.catch_up(world);
        Ok(())
    })
}
