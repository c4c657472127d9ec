//! Tokens, and the table that they index.

use smallvec::SmallVec;

/// Small enough that a few survivors pin little memory.
const PAGE: usize = u64::BITS as usize;

/// Names one timer, listener, hook or task for ever. Dropping it cancels nothing; see
/// [`World::cancel`](crate::World::cancel).
///
/// ```
/// # use undangle::{prelude::*, Token};
/// struct Cooldown(Token);
///
/// let mut world = World::new();
/// let mage = world.spawn((Cooldown(Token::ENDED),));
/// assert!(!world.is_active(world.get::<Cooldown>(mage)?.0));
///
/// world.get_mut::<Cooldown>(mage)?.0 = world.after(mage, 2.0, |_| {})?;
/// assert!(world.is_active(world.get::<Cooldown>(mage)?.0));
/// # Ok::<(), undangle::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Token {
    /// Never given twice, and higher for a later token.
    pub(crate) serial: u64,
    pub(crate) position: u32,
}

impl Token {
    /// A token that is never active.
    pub const ENDED: Self = Self { serial: u64::MAX, position: u32::MAX };

    /// Numbers for another language to keep. They are all zero for [`ENDED`](Self::ENDED).
    pub fn to_bits(self) -> (u64, u32) {
        (!self.serial, !self.position)
    }

    /// The inverse of [`to_bits`](Self::to_bits).
    pub fn from_bits((serial, position): (u64, u32)) -> Self {
        Self { serial: !serial, position: !position }
    }
}

/// Values by token. They lie in pages, so that memory goes back as entries end, wherever the survivors are.
pub(crate) struct Slab<T> {
    pages: Vec<Page<T>>,
    /// Exactly the pages that are not full.
    with_room: Vec<usize>,
    next_serial: u64,
    len: usize,
}

struct Page<T> {
    entries: Option<Box<Entries<T>>>,
    /// A bit for each entry that is in use.
    used: u64,
}

/// Each with its serial.
type Entries<T> = [Option<(u64, T)>; PAGE];

impl<T> Page<T> {
    const EMPTY: Self = Self { entries: None, used: 0 };

    #[cold]
    fn allocate() -> Box<Entries<T>> {
        let entries: Box<[_]> = (0..PAGE).map(|_| None).collect();
        entries.try_into().ok().expect("it has the length of a page")
    }
}

impl<T> Slab<T> {
    pub(crate) fn new(first_serial: u64) -> Self {
        Self { pages: Vec::new(), with_room: Vec::new(), next_serial: first_serial, len: 0 }
    }

    pub(crate) fn len(&self) -> usize {
        self.len
    }

    /// Every token made from now on has this serial or a higher one.
    pub(crate) fn next_serial(&self) -> u64 {
        self.next_serial
    }

    /// A token that is new, and names nothing.
    pub(crate) fn spare_token(&mut self) -> Token {
        self.next_serial += 1;
        Token { serial: self.next_serial - 1, ..Token::ENDED }
    }

    /// Adds a value. It is made last, so that it is written straight to its place.
    #[inline(always)]
    pub(crate) fn insert_with(&mut self, value: impl FnOnce() -> T) -> Token {
        if self.with_room.is_empty() {
            self.add_page();
        }
        let number = self.with_room[self.with_room.len() - 1];
        let page = &mut self.pages[number];
        let (offset, serial) = (page.used.trailing_ones() as usize % PAGE, self.next_serial);
        page.entries.get_or_insert_with(Page::allocate)[offset]
            .get_or_insert_with(move || (serial, value()));
        page.used |= 1 << offset;
        if page.used == u64::MAX {
            self.with_room.pop();
        }
        self.next_serial += 1;
        self.len += 1;
        Token { serial, position: (number * PAGE + offset) as u32 }
    }

    #[cold]
    fn add_page(&mut self) {
        assert!((self.pages.len() + 1) * PAGE < u32::MAX as usize, "too many callbacks");
        self.with_room.push(self.pages.len());
        self.pages.push(Page::EMPTY);
    }

    /// The entry at a position, with its token.
    #[inline(always)]
    pub(crate) fn at(&self, position: u32) -> Option<(Token, &T)> {
        let entries = self.pages.get(position as usize / PAGE)?.entries.as_ref()?;
        let (serial, value) = entries[position as usize % PAGE].as_ref()?;
        Some((Token { serial: *serial, position }, value))
    }

    #[inline(always)]
    pub(crate) fn at_mut(&mut self, position: u32) -> Option<(Token, &mut T)> {
        let entries = self.pages.get_mut(position as usize / PAGE)?.entries.as_mut()?;
        let (serial, value) = entries[position as usize % PAGE].as_mut()?;
        Some((Token { serial: *serial, position }, value))
    }

    #[inline]
    pub(crate) fn get(&self, token: Token) -> Option<&T> {
        self.at(token.position).and_then(|(found, value)| (found == token).then_some(value))
    }

    #[inline]
    pub(crate) fn get_mut(&mut self, token: Token) -> Option<&mut T> {
        self.at_mut(token.position).and_then(|(found, value)| (found == token).then_some(value))
    }

    #[inline]
    pub(crate) fn contains(&self, token: Token) -> bool {
        self.get(token).is_some()
    }

    #[inline(always)]
    pub(crate) fn remove(&mut self, token: Token) -> Option<T> {
        let (number, offset) = (token.position as usize / PAGE, token.position as usize % PAGE);
        let page = self.pages.get_mut(number)?;
        let entry = &mut page.entries.as_mut()?[offset];
        let (_, value) = entry.take_if(|(serial, _)| *serial == token.serial)?;
        if page.used == u64::MAX {
            self.with_room.push(number);
        }
        page.used &= !(1 << offset);
        self.len -= 1;
        // The first page stays, or a lone timer would allocate a page at every turn.
        if page.used == 0 && number > 0 {
            page.entries = None;
        }
        Some(value)
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (Token, &T)> {
        self.iter_from(0)
    }

    /// The entries whose position is `first` or higher.
    pub(crate) fn iter_from(&self, first: usize) -> impl Iterator<Item = (Token, &T)> {
        let pages = self.pages.iter().enumerate().skip(first / PAGE);
        pages.flat_map(move |(number, page)| {
            let end = if page.used == 0 { 0 } else { (number + 1) * PAGE };
            (first.max(number * PAGE)..end).filter_map(|position| self.at(position as u32))
        })
    }
}

/// Tokens in the order made. One that ends stays until the ended outnumber the rest, which makes
/// cancelling amortised constant.
#[derive(Default)]
pub(crate) struct TokenList {
    tokens: SmallVec<[Token; 2]>,
    ended: usize,
}

impl TokenList {
    pub(crate) fn push(&mut self, token: Token) {
        self.tokens.push(token);
    }

    /// The tokens, of which some may have ended.
    #[inline]
    pub(crate) fn tokens(&self) -> &[Token] {
        &self.tokens
    }

    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.tokens.is_empty()
    }

    /// Moves the last token ahead of up to `count` for which `may_pass` is true. It passes those
    /// for which that is `None` without counting them, and stops at any other.
    pub(crate) fn move_last_ahead(
        &mut self,
        mut count: u32,
        may_pass: impl Fn(Token) -> Option<bool>,
    ) {
        for later in (1..self.tokens.len()).rev() {
            match may_pass(self.tokens[later - 1]) {
                Some(false) => return,
                _ if count == 0 => return,
                passed => count -= u32::from(passed.is_some()),
            }
            self.tokens.swap(later - 1, later);
        }
    }

    /// Notes that one of the tokens has just left `slab`.
    pub(crate) fn note_ended<T>(&mut self, slab: &Slab<T>) {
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
