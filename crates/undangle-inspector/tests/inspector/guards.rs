use std::net::TcpListener;

use serde_json::json;
use undangle_inspector::Inspector;

use crate::support::{Game, read_response};

const PAUSE: &str = r#"{"ask": "pause", "paused": true}"#;

/// Spoils one part of a request that pauses the game, which then must have no effect.
#[track_caller]
fn assert_refused(game: &mut Game, part: &str, replacement: &str, reason: &str) {
    let response = game.send(&game.request(PAUSE).replacen(part, replacement, 1));
    assert_eq!(response.status, 403, "{replacement:?}");
    assert!(response.body.contains(reason), "{replacement:?}: {response:?}");
    assert!(!response.body.contains(&game.token));
    assert!(game.inspector.serve(&mut game.world));
}

#[test]
fn a_request_without_the_token_is_refused() {
    let (mut game, other) = (Game::new(), Game::new());
    let token = game.token.clone();
    assert_eq!(token.len(), 32);
    for wrong in ["", &other.token, &token[..31], &format!("{token}0"), &format!("x/{token}")] {
        assert_refused(&mut game, &token, wrong, "token");
    }
    for path in ["/", "/index.html", "/main.js", &format!("/?{token}")] {
        assert_eq!(game.get(path).status, 403, "{path}");
    }
    assert!(!format!("{:?}", game.inspector).contains(&token));

    assert_eq!(game.send(&game.request(PAUSE)).status, 200);
    assert!(!game.inspector.serve(&mut game.world));
}

#[test]
fn a_foreign_host_is_refused() {
    let mut game = Game::new();
    let header = format!("Host: {}\r\n", game.host);
    let port = game.host.split_once(':').unwrap().1.to_owned();
    for wrong in [
        String::new(),
        format!("Host: rebound.test:{port}\r\n"),
        format!("Host: localhost.rebound.test:{port}\r\n"),
        format!("Host: 127.0.0.1:{port}0\r\n"),
        format!("Host: 127.0.0.1:{port}@rebound.test\r\n"),
        format!("{header}Host: rebound.test\r\n"),
        "Host: 127.0.0.1\r\n".to_owned(),
    ] {
        assert_refused(&mut game, &header, &wrong, "Host");
    }
    assert_refused(&mut game, "POST /", "POST http://rebound.test/", "Host");

    let by_name = game.request(PAUSE).replace("127.0.0.1", "LocalHost");
    assert_eq!(game.send(&by_name).status, 200);
}

#[test]
fn a_foreign_origin_is_refused() {
    let mut game = Game::new();
    let (host, origin) = (game.host.clone(), format!("http://{}", game.host));
    for wrong in [
        "null",
        "",
        "http://elsewhere.test",
        "http://127.0.0.1:1",
        &format!("https://{host}"),
        &format!("{origin}.elsewhere.test"),
        &format!("{origin}\r\nOrigin: http://elsewhere.test"),
    ] {
        assert_refused(&mut game, &origin, wrong, "Origin");
    }
}

/// A listener on every interface would have taken the port on the second loopback address too.
#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "it needs a second loopback address")]
fn it_listens_on_loopback_alone_and_until_it_is_dropped() {
    let game = Game::new();
    let port: u16 = game.host.strip_prefix("127.0.0.1:").unwrap().parse().unwrap();
    TcpListener::bind(("127.0.0.2", port)).unwrap();

    let taken = Inspector::listen(port).unwrap_err().to_string();
    assert!(taken.starts_with(&format!("cannot serve the inspector on port {port}: ")), "{taken}");
    let idle_client = game.connect("");
    drop(game);
    assert_eq!(read_response(idle_client).status, 0);
    assert!(Inspector::listen(port).unwrap().address().contains(&format!(":{port}/")));
}

#[test]
fn the_page_is_served_under_a_strict_policy_and_no_other_file_is() {
    let mut game = Game::new();
    let token = game.token.clone();
    let page = game.get(&format!("/{token}/"));
    assert!(page.body.starts_with("<!doctype html>"));
    assert!(page.head.contains("content-security-policy: default-src 'none'"));

    let without_slash = game.get(&format!("/{token}"));
    assert!(without_slash.head.contains(&format!("location: {}", game.inspector.address())));
    for path in ["../Cargo.toml", "tsconfig.json", "views", "ask"] {
        assert_eq!(game.get(&format!("/{token}/{path}")).status, 404, "{path}");
    }
}

#[test]
fn requests_are_bounded_and_bad_ones_are_explained() {
    let mut game = Game::new();
    let status = r#"{"ask": "status"}"#;
    let of_size = |size| game.request(format!("{status:size$}"));
    let with_header = |size| {
        game.request(status).replacen("\r\n", &format!("\r\nX: {}\r\n", "x".repeat(size)), 1)
    };
    for (request, code, reason) in [
        (of_size(16_384), 200, "tick"),
        (of_size(16_385), 413, "at most 16384 bytes"),
        (with_header(32_000), 200, "tick"),
        (with_header(32_768), 431, ""),
        ("\u{1}nonsense\r\n\r\n".to_owned(), 400, ""),
        (game.request(r#"{"ask": "riddle"}"#), 400, "riddle"),
        (game.request(r#"{"ask": "pause"}"#), 400, "paused"),
        (game.request(format!(r#"{{"x": {}"#, "[".repeat(10_000))), 400, "recursion"),
        (game.request(json!({ "ask": "entity", "entity": "99999999999v1" })), 422, "no entity"),
    ] {
        let response = game.send(&request);
        assert!(response.status == code && response.body.contains(reason), "{response:?}");
    }
}

#[test]
fn slow_clients_hold_up_nobody_and_are_sent_away() {
    let mut game = Game::new();
    let request = game.request(PAUSE);
    let stalled = [0, 20, request.len() - 1].map(|sent| game.connect(&request[..sent]));

    assert_eq!(game.ask(json!({ "ask": "status" }))["paused"], false);
    assert_eq!(stalled.map(|stream| read_response(stream).status), [0, 0, 408]);
}

#[test]
fn a_request_that_the_game_was_too_busy_for_has_no_effect_later() {
    let mut game = Game::new();
    assert_eq!(read_response(game.connect(&game.request(PAUSE))).status, 503);
    assert!(game.inspector.serve(&mut game.world));
}
