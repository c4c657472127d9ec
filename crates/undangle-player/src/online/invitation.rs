//! What one needs to join a game: an address, and after a slash a code.

use std::fmt;
use std::net::{IpAddr, SocketAddr, ToSocketAddrs};
use std::str::FromStr;

use undangle::{Error, ErrorKind, Result};
use undangle_net::{Fingerprint, ServerKey};

/// The port of an address that names none.
pub const DEFAULT_PORT: u16 = 5150;

/// Where a game is, as text: `HOST`, with `:PORT` and `/CODE` if need be. The code of a server is its
/// fingerprint, and may be left out. That of a rollback match is its secret.
///
/// ```
/// let invitation: undangle_player::Invitation = "127.0.0.1".parse()?;
/// assert_eq!(invitation.to_string(), "127.0.0.1:5150");
/// # Ok::<(), undangle::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Invitation {
    /// The address of the server, or of the first player.
    pub address: SocketAddr,
    pub(super) code: Option<Code>,
}

#[derive(Clone, Debug)]
pub(super) enum Code {
    Server(Fingerprint),
    Match(ServerKey),
}

impl fmt::Display for Invitation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.address)?;
        match &self.code {
            None => Ok(()),
            Some(Code::Server(fingerprint)) => write!(f, "/{fingerprint}"),
            Some(Code::Match(key)) => {
                f.write_str("/")?;
                key.to_bytes().iter().try_for_each(|byte| write!(f, "{byte:02x}"))
            }
        }
    }
}

/// A host's name is looked up.
impl FromStr for Invitation {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (address, code) =
            text.split_once('/').map_or((text, None), |(it, code)| (it, Some(code)));
        Ok(Self { code: code.map(read_code).transpose()?, address: resolve(address)? })
    }
}

fn read_code(text: &str) -> Result<Code> {
    let digits: Option<Vec<_>> = text.chars().map(|digit| digit.to_digit(16)).collect();
    match digits.as_deref().map(<[_]>::as_chunks) {
        Some((pairs, [])) if pairs.len() == 32 => {
            let byte = |[high, low]: [u32; 2]| (high << 4 | low) as u8;
            Ok(Code::Match(ServerKey::from_bytes(std::array::from_fn(|n| byte(pairs[n])))))
        }
        Some((pairs, [])) if pairs.len() == 16 => text.parse().map(Code::Server),
        _ => Err(Error::invalid("the code after the slash must have 32 or 64 hexadecimal digits")),
    }
}

fn resolve(text: &str) -> Result<SocketAddr> {
    if let Ok(ip) = text.trim_matches(['[', ']']).parse::<IpAddr>() {
        return Ok((ip, DEFAULT_PORT).into());
    }
    let found = if text.contains(':') {
        text.to_socket_addrs()
    } else {
        (text, DEFAULT_PORT).to_socket_addrs()
    };
    let cannot = |reason: &dyn fmt::Display| {
        Error::new(ErrorKind::Io, reason).context(format_args!("cannot find {text}"))
    };
    // A server listens on IPv4 unless it is told otherwise.
    let best = found.map_err(|error| cannot(&error))?.min_by_key(SocketAddr::is_ipv6);
    best.ok_or_else(|| cannot(&"it has no address"))
}
