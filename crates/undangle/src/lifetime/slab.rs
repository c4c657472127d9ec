//! Tokens, and the table that they index.

use smallvec::SmallVec;

/// Small enough that a few survivors pin little memory.
const PAGE: usize = 64;

/// Names one timer, listener, hook or task for ever. Dropping it cancels nothing; see
/// [`World::cancel`](crate::World::cancel).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Token {
    /// Never given twice, and higher for a later token.
    pub(super) serial: u64,
    position: u32,
}

/// In pages, so that memory goes back as entries end, wherever the survivors are.
pub(super) struct Slab<T> {
    pages: Vec<Page<T>>,
    /// Exactly the pages that are not full.
    with_room: Vec<usize>,
    next_serial: u64,
    len: usize,
}

struct Page<T> {
    entries: Vec<Option<(u64, T)>>,
    free: Vec<u8>,
}

impl<T> Page<T> {
    const EMPTY: Self = Self { entries: Vec::new(), free: Vec::new() };

    fn len(&self) -> usize {
        self.entries.len() - self.free.len()
    }
}

impl<T> Slab<T> {
    pub(super) fn new(first_serial: u64) -> Self {
        Self { pages: Vec::new(), with_room: Vec::new(), next_serial: first_serial, len: 0 }
    }

    pub(super) fn len(&self) -> usize {
        self.len
    }

    /// Every token made from now on has this serial or a higher one.
    pub(super) fn next_serial(&self) -> u64 {
        self.next_serial
    }

    #[inline(always)]
    pub(super) fn insert(&mut self, value: T) -> Token {
        let number = self.with_room.pop().unwrap_or_else(|| {
            self.pages.push(Page::EMPTY);
            self.pages.len() - 1
        });
        let page = &mut self.pages[number];
        let offset = page.free.pop().map(usize::from).unwrap_or_else(|| {
            page.entries.reserve_exact(PAGE - page.entries.len());
            page.entries.push(None);
            page.entries.len() - 1
        });
        let serial = self.next_serial;
        self.next_serial += 1;
        self.len += 1;
        page.entries[offset] = Some((serial, value));
        if page.len() < PAGE {
            self.with_room.push(number);
        }
        let position = u32::try_from(number * PAGE + offset).expect("fewer than 2^32 callbacks");
        Token { serial, position }
    }

    #[inline]
    pub(super) fn get(&self, token: Token) -> Option<&T> {
        let (number, offset) = token.place();
        let (serial, value) = self.pages.get(number)?.entries.get(offset)?.as_ref()?;
        (*serial == token.serial).then_some(value)
    }

    #[inline]
    pub(super) fn get_mut(&mut self, token: Token) -> Option<&mut T> {
        let (number, offset) = token.place();
        let (serial, value) = self.pages.get_mut(number)?.entries.get_mut(offset)?.as_mut()?;
        (*serial == token.serial).then_some(value)
    }

    #[inline]
    pub(super) fn contains(&self, token: Token) -> bool {
        self.get(token).is_some()
    }

    #[inline(always)]
    pub(super) fn remove(&mut self, token: Token) -> Option<T> {
        let (number, offset) = token.place();
        let page = self.pages.get_mut(number)?;
        let (_, value) =
            page.entries.get_mut(offset)?.take_if(|(serial, _)| *serial == token.serial)?;
        if page.len() == PAGE {
            self.with_room.push(number);
        }
        page.free.push(offset as u8);
        self.len -= 1;
        // The first page stays, or a lone timer would allocate a page at every turn.
        if page.len() == 0 && number > 0 {
            *page = Page::EMPTY;
        }
        Some(value)
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = (Token, &T)> {
        self.iter_from(0)
    }

    /// The entries whose position is `first` or higher.
    pub(super) fn iter_from(&self, first: usize) -> impl Iterator<Item = (Token, &T)> {
        let pages = self.pages.iter().enumerate().skip(first / PAGE);
        pages.flat_map(move |(number, page)| {
            (number * PAGE..).zip(&page.entries).filter_map(move |(position, entry)| {
                let (serial, value) = entry.as_ref().filter(|_| position >= first)?;
                Some((Token { serial: *serial, position: position as u32 }, value))
            })
        })
    }
}

impl Token {
    pub(super) fn position(self) -> usize {
        self.position as usize
    }

    #[inline]
    fn place(self) -> (usize, usize) {
        (self.position as usize / PAGE, self.position as usize % PAGE)
    }
}

/// Tokens in the order made. One that ends stays until the ended outnumber the rest, which makes
/// cancelling amortised constant.
#[derive(Default)]
pub(super) struct TokenList {
    tokens: SmallVec<[Token; 2]>,
    ended: usize,
}

impl TokenList {
    pub(super) fn push(&mut self, token: Token) {
        self.tokens.push(token);
    }

    /// Some of them may have ended.
    #[inline]
    pub(super) fn tokens(&self) -> &[Token] {
        &self.tokens
    }

    #[inline]
    pub(super) fn is_empty(&self) -> bool {
        self.tokens.is_empty()
    }

    /// One of the tokens has just left `slab`.
    pub(super) fn note_ended<T>(&mut self, slab: &Slab<T>) {
        self.ended += 1;
        if self.ended == self.tokens.len() {
            *self = Self::default();
        } else if 2 * self.ended > self.tokens.len() {
            self.tokens.retain(|token| slab.contains(*token));
            self.tokens.shrink_to_fit();
            self.ended = 0;
        }
    }
}
