//! Queries as parameters, and what they can ask about entities.

use undangle_storage::{Filter, ReadOnly, Result, Terms, TypeFilter};

use super::{Fetch, ReadOnlyParam};
use crate::access::Declaration;
use crate::lender::Lender;
use crate::metadata::EntityLookup;
use crate::query::{Entities, Query};

impl<Q: ReadOnly + 'static, F: TypeFilter + Filter<Q>> ReadOnlyParam for Query<'_, Q, F> {}

impl<Q: Terms + 'static, F: TypeFilter + Filter<Q>> Fetch for Query<'_, Q, F> {
    type State = ();
    type Item<'a> = Query<'a, Q, F>;

    fn declare(declaration: &mut Declaration) -> Result<()> {
        declaration.query::<Q, F>()
    }

    #[inline(always)]
    fn fetch<'a>((): &'a mut (), lender: &mut Lender<'a>) -> Result<Query<'a, Q, F>> {
        Ok(Query { selection: lender.lease.select(lender.since, lender.now), meta: lender.meta })
    }
}

impl ReadOnlyParam for Entities<'_> {}

impl Fetch for Entities<'_> {
    type State = ();
    type Item<'a> = Entities<'a>;

    fn declare(_: &mut Declaration) -> Result<()> {
        Ok(())
    }

    fn fetch<'a>((): &'a mut (), lender: &mut Lender<'a>) -> Result<Entities<'a>> {
        Ok(Entities(EntityLookup { directory: lender.lease.directory(), meta: lender.meta }))
    }
}
