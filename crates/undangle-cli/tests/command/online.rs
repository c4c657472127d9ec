//! `undangle serve`, `--host` and `--join`, over loopback.

use std::io::{BufRead, BufReader, Read};
use std::path::Path;
use std::process::{Child, ChildStderr, Command, Stdio};

use crate::{assert_says, game, undangle};

/// A command that others can join. It is killed if the test fails.
struct Listener {
    child: Child,
    errors: BufReader<ChildStderr>,
    invitation: String,
}

impl Listener {
    fn start(subcommand: &str, path: &Path, arguments: &[&str]) -> Self {
        let mut command = Command::new(env!("CARGO_BIN_EXE_undangle"));
        command.arg(subcommand).arg(path).args(arguments).stderr(Stdio::piped());
        let mut child = command.spawn().unwrap();
        let (mut errors, mut line) = (BufReader::new(child.stderr.take().unwrap()), String::new());
        errors.read_line(&mut line).unwrap();
        let invitation = line.split_once("--join ").expect(&line).1.trim().to_owned();
        Self { child, errors, invitation }
    }

    /// Waits for its end, and gives its exit code and what else it has said.
    fn end(mut self) -> (Option<i32>, String) {
        let mut errors = String::new();
        self.errors.read_to_string(&mut errors).unwrap();
        (self.child.wait().unwrap().code(), errors)
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

const ECHO: &str = r#"
    world:component("Greeting", { text = "" })
    undangle.network.replicate { components = { "Greeting" }, client_events = { "stop" } }
    world:on("new_game", function() world:spawn { Replicated = {}, Greeting = { text = "welcome" } } end)
    world:on_any("stop", function() world:quit(7) end)

    if undangle.network.isClient() then
      world:on_any("client_joined", function()
        for _, greeting in world:each("Greeting") do print(greeting.text) end
        if arg[1] then world:emit("stop") else world:quit() end
      end)
    end
"#;

#[test]
fn a_server_listens_on_loopback_and_clients_join_it_with_or_without_its_code() {
    let folder = game(ECHO);
    let server = Listener::start("serve", folder.path(), &["--listen", "0"]);
    let (address, _) = server.invitation.split_once('/').unwrap();
    assert!(address.starts_with("127.0.0.1:"), "{address}");

    let plain = undangle("run", folder.path(), &["--join", address]);
    assert_eq!((plain.code, plain.stdout.as_str()), (Some(0), "welcome\n"), "{}", plain.stderr);
    let mistaken = format!("{address}/{}", "0".repeat(32));
    assert_says(&undangle("run", folder.path(), &["--join", &mistaken]), 1, &["another key"]);
    let slow = undangle("run", folder.path(), &["--join", address, "--dt", "1/30"]);
    assert_says(&slow, 1, &["the protocols differ", "ticks of 0.03"]);

    let last = undangle("run", folder.path(), &["--join", &server.invitation, "--", "stop"]);
    assert_says(&last, 1, &["the server has stopped"]);
    assert_eq!(server.end().0, Some(7));
}

#[test]
fn two_processes_play_the_same_match() {
    let pong = Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/pong"));
    let host = Listener::start("run", pong, &["--host", "0", "--ticks", "90", "--checksum"]);
    let guest = undangle("run", pong, &["--join", &host.invitation, "--ticks", "90", "--checksum"]);
    let checksum =
        guest.stderr.lines().find(|line| line.starts_with("checksum")).expect(&guest.stderr);
    let (code, errors) = host.end();
    assert_eq!((code, guest.code), (Some(0), Some(0)), "{errors}");
    assert!(errors.contains(checksum), "{errors} lacks {checksum}");
}

#[test]
fn what_cannot_go_online_is_refused() {
    let (offline, online) = (game(""), game(ECHO));
    assert_says(&undangle("serve", offline.path(), &["--listen", "0"]), 1, &["cannot go online"]);
    assert_says(&undangle("serve", online.path(), &["--listen", "0", "--verify"]), 1, &["online"]);
    assert_says(&undangle("serve", online.path(), &["--listen", "nowhere"]), 2, &["a port"]);
    assert_says(&undangle("run", online.path(), &["--host", "0", "--seed", "1"]), 2, &["--seed"]);
}
