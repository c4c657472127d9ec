use std::io::{Read, Write};
use std::net::TcpStream;
use std::thread;
use std::time::Duration;

use serde_json::{Value, json};
use undangle::World;
use undangle_inspector::Inspector;

pub struct Game {
    pub world: World,
    pub inspector: Inspector,
    pub host: String,
    pub token: String,
}

#[derive(Debug)]
pub struct Response {
    pub status: u16,
    pub head: String,
    pub body: String,
}

/// All the slices of one search, put together.
#[derive(Default)]
pub struct List {
    pub rows: Vec<Value>,
    pub total: usize,
    pub cut_short: Vec<Value>,
    pub slices: usize,
}

impl Game {
    pub fn new() -> Self {
        let inspector = Inspector::listen(0).unwrap();
        let parts: Vec<_> = inspector.address().split('/').map(str::to_owned).collect();
        Self { world: World::new(), inspector, host: parts[2].clone(), token: parts[3].clone() }
    }

    /// Runs frames of one tick each, as far as the page allows, and returns the world's tick.
    pub fn run_frames(&mut self, frames: usize) -> u64 {
        for _ in 0..frames {
            if self.inspector.serve(&mut self.world) {
                self.world.step(0.1).unwrap();
            }
        }
        self.world.tick()
    }

    pub fn connect(&self, first_bytes: &str) -> TcpStream {
        let mut stream = TcpStream::connect(&self.host).unwrap();
        // The server may refuse a request before it has all of it.
        _ = stream.write_all(first_bytes.as_bytes());
        stream
    }

    /// Sends a request, and runs frames without ticks until the response is in.
    pub fn send(&mut self, request: &str) -> Response {
        let stream = self.connect(request);
        let client = thread::spawn(|| read_response(stream));
        while !client.is_finished() {
            _ = self.inspector.serve(&mut self.world);
            thread::sleep(Duration::from_micros(200));
        }
        client.join().unwrap()
    }

    /// A request as the page would make it.
    pub fn request(&self, body: impl ToString) -> String {
        let (Self { host, token, .. }, body) = (self, body.to_string());
        format!(
            "POST /{token}/ask HTTP/1.1\r\nHost: {host}\r\nOrigin: http://{host}\r\n\
             Connection: close\r\nContent-Length: {}\r\n\r\n{body}",
            body.len()
        )
    }

    pub fn get(&mut self, path: &str) -> Response {
        let host = &self.host;
        self.send(&format!("GET {path} HTTP/1.1\r\nHost: {host}\r\nConnection: close\r\n\r\n"))
    }

    pub fn try_ask(&mut self, question: Value) -> Result<Value, String> {
        match self.send(&self.request(question)) {
            Response { status: 200, body, .. } => Ok(serde_json::from_str(&body).unwrap()),
            Response { body, .. } => Err(body),
        }
    }

    #[track_caller]
    pub fn ask(&mut self, question: Value) -> Value {
        self.try_ask(question).unwrap()
    }

    /// Follows a search to its end, as the page does.
    pub fn list(&mut self, mut question: Value, skip: usize, size: usize) -> List {
        let (mut list, mut from) = (List::default(), Value::Null);
        while list.slices == 0 || !from.is_null() {
            let (skip, take) = (skip.saturating_sub(list.total), size - list.rows.len());
            question["window"] = json!({ "from": from, "skip": skip, "take": take });
            let slice = self.ask(question.clone());
            list.rows.extend_from_slice(slice["rows"].as_array().unwrap());
            list.cut_short.extend_from_slice(slice["cut_short"].as_array().unwrap());
            list.total += slice["matches"].as_u64().unwrap() as usize;
            list.slices += 1;
            from = slice["next"].clone();
        }
        list
    }

    pub fn spawn(&mut self, name: &str, bundle: impl undangle::Bundle) -> undangle::Entity {
        let entity = self.world.spawn(bundle);
        self.world.set_name(entity, name).unwrap();
        entity
    }
}

/// Reads until the server hangs up. The status is 0 if it has sent nothing.
pub fn read_response(mut stream: TcpStream) -> Response {
    let mut bytes = Vec::new();
    // A server that leaves a request unread ends with a reset, after its response.
    _ = stream.read_to_end(&mut bytes);
    let response = String::from_utf8(bytes).unwrap();
    let (head, body) = response.split_once("\r\n\r\n").unwrap_or_default();
    let status = head.split(' ').nth(1).map_or(0, |status| status.parse().unwrap());
    Response { status, head: head.to_owned(), body: body.to_owned() }
}

#[track_caller]
pub fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}
