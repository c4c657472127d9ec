//! Checking requests. Loopback keeps out other machines, the token other users of this one, and the
//! checks of `Host` and `Origin` the other pages in the developer's browser.

use std::io;

use constant_time_eq::constant_time_eq;
use hyper::Request;
use hyper::header::{HOST, ORIGIN};

const HOST_NAMES: [&str; 2] = ["127.0.0.1", "localhost"];
/// The port of an authority that gives none.
const HTTP_PORT: &str = "80";

pub(super) struct Guard {
    port: String,
    token: String,
}

impl Guard {
    pub(super) fn new(port: u16) -> io::Result<Self> {
        let mut random = [0; 16];
        getrandom::fill(&mut random).map_err(io::Error::other)?;
        let token = format!("{:032x}", u128::from_ne_bytes(random));
        Ok(Self { port: port.to_string(), token })
    }

    /// Returns the page's address. The token leads its path, so relative addresses carry it.
    pub(super) fn address(&self) -> String {
        format!("http://{}:{}/{}/", HOST_NAMES[0], self.port, self.token)
    }

    /// Returns the path that follows the token, or the reason to refuse the request.
    pub(super) fn admit<'a, B>(&self, request: &'a Request<B>) -> Result<&'a str, &'static str> {
        let values = |name| {
            let values = request.headers().get_all(name).iter();
            values.map(|value| value.to_str().unwrap_or_default())
        };
        let target = request.uri().authority().map(|authority| authority.as_str());
        if values(HOST).count() != 1 || !values(HOST).chain(target).all(|host| self.is_own(host)) {
            return Err("the Host is not the inspector's");
        }
        let is_own_origin =
            |origin: &str| origin.strip_prefix("http://").is_some_and(|host| self.is_own(host));
        if !values(ORIGIN).all(is_own_origin) {
            return Err("the Origin is not the inspector's");
        }

        let path = request.uri().path().trim_start_matches('/');
        let (token, rest) = path.split_at(path.find('/').unwrap_or(path.len()));
        if !constant_time_eq(token.as_bytes(), self.token.as_bytes()) {
            return Err("the token is missing or wrong: open the address that the game printed");
        }
        Ok(rest)
    }

    fn is_own(&self, authority: &str) -> bool {
        let (name, port) = authority.split_once(':').unwrap_or((authority, HTTP_PORT));
        port == self.port && HOST_NAMES.iter().any(|own| own.eq_ignore_ascii_case(name))
    }
}
