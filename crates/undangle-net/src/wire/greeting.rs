//! The first frame in each direction. Both sides compare the two, so both can name a difference.

use undangle::Result;

use super::{MAX_ITEM, Put, Reader};
use crate::errors::{invalid, over_limit, printable};

const MAGIC: [u8; 8] = *b"undangle";
const VERSION: u64 = 2;

/// One thing that the two sides must agree on.
#[derive(PartialEq)]
pub(crate) struct ProtocolEntry {
    subject: String,
    definition: String,
}

impl ProtocolEntry {
    pub(crate) fn new(subject: impl ToString, definition: impl ToString) -> Self {
        Self { subject: subject.to_string(), definition: definition.to_string() }
    }
}

pub(crate) struct Greeting {
    /// Tells one run of a server from another, whose ids mean other things. A client's is 0.
    pub(crate) run: u64,
    pub(crate) entries: Vec<ProtocolEntry>,
}

impl Greeting {
    pub(crate) fn to_bytes(&self) -> Result<Vec<u8>> {
        let mut bytes = MAGIC.to_vec();
        bytes.put_number(VERSION);
        bytes.extend(self.run.to_le_bytes());
        for entry in &self.entries {
            bytes.put_text(&entry.subject);
            bytes.put_text(&entry.definition);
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
        let (run, mut entries) = (u64::from_le_bytes(reader.array()?), Vec::new());
        while !reader.rest().is_empty() {
            entries.push(ProtocolEntry::new(reader.text()?, reader.text()?));
        }
        Ok(Self { run, entries })
    }

    pub(crate) fn ensure_agreement(server: &Self, client: &Self) -> Result<()> {
        first_difference(&server.entries, &client.entries).map_or(Ok(()), |difference| {
            Err(invalid(format_args!("the protocols differ: {}", printable(&difference))))
        })
    }
}

fn first_difference(server: &[ProtocolEntry], client: &[ProtocolEntry]) -> Option<String> {
    let agreed = server.iter().zip(client).take_while(|(a, b)| a == b).count();
    let lacks = |entries: &[ProtocolEntry], entry: &ProtocolEntry| {
        entries.iter().all(|it| it.subject != entry.subject)
    };
    Some(match (server.get(agreed), client.get(agreed)) {
        (None, None) => return None,
        (Some(entry), _) if lacks(client, entry) => {
            format!("only the server has {}", entry.subject)
        }
        (_, Some(entry)) if lacks(server, entry) => {
            format!("only the client has {}", entry.subject)
        }
        (Some(a), Some(b)) if a.subject == b.subject => format!(
            "{} is `{}` on the server and `{}` on the client",
            a.subject, a.definition, b.definition
        ),
        (Some(entry), _) | (_, Some(entry)) => format!("{} is in another place", entry.subject),
    })
}
