//! Which records each entity owns. They are chained through the records themselves, so that owning
//! one allocates nothing, and ending one takes constant time.

use std::iter;

use undangle_storage::{Entity, grow_to};

use super::slab::Slab;
use super::{Record, Token};

const NONE: u32 = u32::MAX;

/// For each slot, the position of the first record, or `NONE`.
///
/// Invariant: an entity's records form a ring, in the order made.
#[derive(Default)]
pub(crate) struct Owned(Vec<u32>);

/// The positions of a record's neighbours in its ring.
#[derive(Clone, Copy, Default)]
pub(crate) struct Siblings {
    previous: u32,
    next: u32,
}

impl Owned {
    #[inline]
    pub(crate) fn first<A>(&self, slab: &Slab<Record<A>>, owner: Entity) -> Option<Token> {
        let position = *self.0.get(owner.index()).filter(|&&position| position != NONE)?;
        slab.at(position).map(|(token, _)| token)
    }

    pub(crate) fn tokens<A>(
        &self,
        slab: &Slab<Record<A>>,
        owner: Entity,
    ) -> impl Iterator<Item = Token> {
        let first = self.first(slab, owner);
        iter::successors(first, move |&token| {
            let (next, _) = slab.at(slab.get(token)?.siblings.next)?;
            Some(next).filter(|&next| Some(next) != first)
        })
    }

    /// Makes a new record the last of its owner's.
    #[inline(always)]
    pub(crate) fn push<A>(&mut self, slab: &mut Slab<Record<A>>, owner: Entity, token: Token) {
        let (first, new) = (grow_to(&mut self.0, owner.index(), || NONE), token.position);
        if *first == NONE {
            *first = new;
            *siblings(slab, new) = Siblings { previous: new, next: new };
        } else {
            let last = std::mem::replace(&mut siblings(slab, *first).previous, new);
            siblings(slab, last).next = new;
            *siblings(slab, new) = Siblings { previous: last, next: *first };
        }
    }

    /// Closes the ring around a record that has left `slab`.
    #[inline(always)]
    pub(crate) fn remove<A>(
        &mut self,
        slab: &mut Slab<Record<A>>,
        token: Token,
        record: &Record<A>,
    ) {
        let Some(owner) = record.owner.entity() else { return };
        let (first, Siblings { previous, next }) = (&mut self.0[owner.index()], record.siblings);
        if next == token.position {
            *first = NONE;
            return;
        }
        if *first == token.position {
            *first = next;
        }
        siblings(slab, previous).next = next;
        siblings(slab, next).previous = previous;
    }
}

#[inline]
fn siblings<A>(slab: &mut Slab<Record<A>>, position: u32) -> &mut Siblings {
    &mut slab.at_mut(position).expect("a ring has no gaps").1.siblings
}
