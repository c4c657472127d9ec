use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::Stdio;

use crate::{assert_says, command, game, run};

/// `--ticks` ends a game that the edit never reaches.
#[test]
fn the_printed_address_reaches_the_storage_of_the_running_game() {
    let folder = game(
        "world:on('new_game', function() storage.code = 0 end)
         world:system('s', function() if storage.code > 0 then world:quit(storage.code) end end)",
    );
    let mut command = command(folder.path(), &["--inspect", "--ticks", "3600"]);
    let mut child = command.stderr(Stdio::piped()).spawn().unwrap();
    let mut errors = BufReader::new(child.stderr.take().unwrap()).lines();
    let line = errors.next().unwrap().unwrap();
    let (host, path) = line.strip_prefix("inspector: http://").unwrap().split_once('/').unwrap();

    let ask = |body: &str| {
        let mut stream = TcpStream::connect(host).unwrap();
        let head = format!("POST /{path}ask HTTP/1.0\r\nHost: {host}\r\n");
        write!(stream, "{head}Content-Length: {}\r\n\r\n{body}", body.len()).unwrap();
        let mut response = String::new();
        stream.read_to_string(&mut response).map(|_| response)
    };
    let values = ask(r#"{"ask": "values", "take": 1}"#).unwrap();
    assert!(values.contains(r#""name":"storage","fields":[{"path":"code""#), "{values}");
    // The game may have ended before it can reply.
    _ = ask(r#"{"ask": "edit", "subject": "state 0", "path": "code", "text": "7"}"#);
    assert_eq!(child.wait().unwrap().code(), Some(7));
}

#[test]
fn a_port_that_cannot_be_used_is_explained() {
    let occupant = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = occupant.local_addr().unwrap().port().to_string();
    let taken = run("world:on('new_game', print)", &["--inspect", &port]);
    assert_says(&taken, 1, &[&format!("cannot serve the inspector on port {port}")]);
    assert_eq!(taken.stdout, "");
    assert_says(&run("", &["--inspect", "65536"]), 2, &["expected a port"]);
}
