//! The first frame in each direction. Both sides compare the two, so both can name a difference.

use undangle::Result;

use super::{MAX_ITEM, Put, Reader};
use crate::errors::{invalid, over_limit, printable};

const MAGIC: [u8; 8] = *b"undangle";
const VERSION: u64 = 1;

/// One thing that the two sides must agree on.
#[derive(PartialEq)]
pub(crate) struct Term {
    subject: String,
    definition: String,
}

impl Term {
    pub(crate) fn new(subject: impl ToString, definition: impl ToString) -> Self {
        Self { subject: subject.to_string(), definition: definition.to_string() }
    }
}

pub(crate) struct Greeting {
    /// Tells one run of a server from another, whose ids mean other things. A client's is 0.
    pub(crate) run: u64,
    pub(crate) terms: Vec<Term>,
}

impl Greeting {
    pub(crate) fn to_bytes(&self) -> Result<Vec<u8>> {
        let mut bytes = MAGIC.to_vec();
        bytes.put_number(VERSION);
        bytes.extend(self.run.to_le_bytes());
        for term in &self.terms {
            bytes.put_text(&term.subject);
            bytes.put_text(&term.definition);
        }
        if bytes.len() > MAX_ITEM {
            return Err(over_limit(format_args!("a protocol may take at most {MAX_ITEM} bytes")));
        }
        Ok(bytes)
    }

    pub(crate) fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let mut reader = Reader::new(bytes);
        if reader.array().ok() != Some(MAGIC) {
            return Err(invalid("the other side does not speak undangle's replication"));
        }
        let version: u64 = reader.number()?;
        if version != VERSION {
            return Err(invalid(format_args!(
                "the two sides have versions {version} and {VERSION} of the wire format"
            )));
        }
        let (run, mut terms) = (u64::from_le_bytes(reader.array()?), Vec::new());
        while !reader.rest().is_empty() {
            terms.push(Term::new(reader.text()?, reader.text()?));
        }
        Ok(Self { run, terms })
    }

    pub(crate) fn ensure_agreement(server: &Self, client: &Self) -> Result<()> {
        first_difference(&server.terms, &client.terms).map_or(Ok(()), |difference| {
            Err(invalid(format_args!("the protocols differ: {}", printable(&difference))))
        })
    }
}

fn first_difference(server: &[Term], client: &[Term]) -> Option<String> {
    let agreed = server.iter().zip(client).take_while(|(a, b)| a == b).count();
    let lacks = |terms: &[Term], term: &Term| terms.iter().all(|it| it.subject != term.subject);
    Some(match (server.get(agreed), client.get(agreed)) {
        (None, None) => return None,
        (Some(term), _) if lacks(client, term) => format!("only the server has {}", term.subject),
        (_, Some(term)) if lacks(server, term) => format!("only the client has {}", term.subject),
        (Some(a), Some(b)) if a.subject == b.subject => format!(
            "{} is `{}` on the server and `{}` on the client",
            a.subject, a.definition, b.definition
        ),
        (Some(term), _) | (_, Some(term)) => format!("{} is in another place", term.subject),
    })
}
