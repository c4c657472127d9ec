//! Games that are played with others, over loopback.

use std::path::Path;
use std::time::{Duration, Instant};

use undangle::Result;
use undangle_player::{Game, Input, Online, Session};

use crate::{assert_fails, folder, options, press, release};

const EXAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples");

fn any_port() -> std::net::SocketAddr {
    "127.0.0.1:0".parse().unwrap()
}

fn try_online(folder: &Path, online: Online) -> Result<Game> {
    let mut world = undangle::World::new();
    world.set_report_handler(|_| {});
    let mut game = Game::new(world, folder, &options())?;
    game.scripts.set_print_handler(|_| {});
    game.go_online(online)?;
    game.load(&[], None)?;
    game.begin(None).map(|()| game)
}

/// A game, with what its player has down.
struct Seat(Game, Input);

impl Seat {
    fn new(folder: &Path, online: Online) -> Self {
        Self(try_online(folder, online).unwrap(), Input::default())
    }

    /// The invitation goes through its text, as it does between people.
    fn join(&self, folder: &Path) -> Self {
        Self::new(folder, Online::Join(self.0.invitation().unwrap().to_string().parse().unwrap()))
    }

    fn try_step(&mut self) -> Result<()> {
        self.0.step(self.1.take())
    }

    #[track_caller]
    fn ask<T: serde::de::DeserializeOwned>(&mut self, expression: &str) -> T {
        let Game { scripts, world, .. } = &mut self.0;
        scripts.run(world, "ask.lua", format!("answer = {expression}")).unwrap();
        scripts.global(world, "answer").unwrap()
    }
}

/// The deadline only keeps a failure from hanging.
#[track_caller]
fn play_until(seats: &mut [Seat], mut is_done: impl FnMut(&mut [Seat]) -> bool) {
    let deadline = Instant::now() + Duration::from_secs(120);
    while !is_done(seats) {
        assert!(Instant::now() < deadline, "it never happened");
        for seat in &mut *seats {
            seat.try_step().unwrap();
            assert!(seat.0.world.reports().is_empty(), "{:?}", seat.0.world.reports());
        }
        std::thread::sleep(Duration::from_millis(1));
    }
}

fn meet(folder: &Path, first: Online, others: usize) -> Vec<Seat> {
    let mut seats = vec![Seat::new(folder, first)];
    (0..others).for_each(|_| seats.push(seats[0].join(folder)));
    play_until(&mut seats, |seats| seats.iter().all(|seat| !seat.0.is_waiting()));
    seats
}

fn play(seats: &mut [Seat], steps: usize) {
    let mut left = 0..steps;
    play_until(seats, |_| left.next().is_none());
}

#[test]
fn a_scripts_client_predicts_its_walk_and_its_snowball_and_another_sees_both() {
    let mut seats = meet(&Path::new(EXAMPLES).join("snowballs"), Online::Serve(any_port()), 2);
    let place_all = "(function() for _, it in world:each('Position') do it.x, it.y = 100.5, 100.5 * #storage + 99
        storage[#storage + 1] = true end end)()";
    seats[0].ask::<()>(place_all);
    play(&mut seats, 10);
    let own_x = "undangle.network.getClient().Position.x";
    assert_eq!(seats[1].ask::<f64>(own_x), 100.5);
    let corrections = "undangle.network.getStatistics().corrections";
    let before: u64 = seats[1].ask(corrections);

    // The server hears nothing of these ticks until later.
    ["right", "space"].into_iter().for_each(|key| seats[1].1.apply(press(key)));
    play(&mut seats[1..2], 3);
    ["right", "space"].into_iter().for_each(|key| seats[1].1.apply(release(key)));
    assert!((seats[1].ask::<f64>(own_x) - 110.5).abs() < 1e-9);
    seats[1].ask::<()>("(function() mine = world:query('Snowball'):first() end)()");

    let snowballs = "world:query('Snowball'):count()";
    play_until(&mut seats, |seats| seats[2].ask::<usize>(snowballs) == 1);
    play(&mut seats, 10);
    assert!(
        seats[1]
            .ask::<bool>("mine.valid and mine.Snowball.thrower == undangle.network.getClient()")
    );
    play_until(&mut seats, |seats| seats[2].ask::<usize>(snowballs) == 0);
    assert_eq!(seats[1].ask::<String>("mine.state"), "dead");
    assert_eq!(seats[1].ask::<u64>(corrections), before);
    assert!(seats[1].ask::<u64>("undangle.network.getStatistics().server_tick") > 60);
    seats[1].0.draw(0.0).unwrap();
}

const LOBBY: &str = r#"
    local network = undangle.network
    network.replicate { client_events = { "insult" } }
    function undangle.load() storage.began = true end
    world:on("client_disconnected", function(_, event) storage.reason = event.reason end)
    world:on_any("client_joined", function(client) storage.is_own = network.getClient() == client end)
    world:on_any("insult", function(client)
      storage.heard = network.getStatistics(client).bytes_received
      network.disconnect(client, "be kind")
    end)
"#;

#[test]
fn a_script_ends_a_connection_from_either_side_and_only_the_server_begins_a_game() {
    let folder = folder(LOBBY);
    let mut seats = meet(folder.path(), Online::Serve(any_port()), 2);
    let began = seats.iter_mut().map(|seat| seat.ask::<bool>("storage.began or false"));
    assert_eq!(Vec::from_iter(began), [true, false, false]);
    assert!(seats[1].ask::<bool>("storage.is_own"));

    seats[2].ask::<()>("undangle.network.disconnect()");
    play_until(&mut seats, |seats| seats[0].0.world.len() == 1);

    seats[1].ask::<()>("world:emit('insult')");
    play_until(&mut seats[..2], |seats| {
        seats[0].try_step().unwrap();
        seats[1].try_step().is_err()
    });
    assert_eq!(
        seats[1].ask::<String>("storage.reason"),
        "the server has dropped this client: be kind"
    );
    assert!(seats[0].ask::<u64>("storage.heard") > 0);
    // It goes on alone.
    play(&mut seats, 2);
    assert!(seats[1].0.world.is_empty());
}

/// Plays with one side ahead of the other by turns, so that each has to guess.
fn rally(seats: &mut [Seat]) {
    for round in 0..12 {
        let (player, key) = (round % 2, ["w", "down", "up"][round % 3]);
        seats[player].1.apply(press(key));
        play(&mut seats[1 - player..][..1], 5);
        play(&mut seats[player..][..1], 5);
        seats[player].1.apply(release(key));
        play(seats, 3);
    }
    play(seats, 20);
    let tick = seats.iter().map(|seat| seat.0.world.tick()).max().unwrap();
    for seat in seats.chunks_mut(1) {
        play_until(seat, |seat| seat[0].0.world.tick() == tick);
    }
}

#[test]
fn two_peers_of_an_ordinary_game_roll_back_and_agree() {
    let mut seats = meet(&Path::new(EXAMPLES).join("pong"), Online::Host(any_port()), 1);
    let start = seats[0].0.draw(0.0).unwrap().pixel(30, 345);
    rally(&mut seats);
    assert_ne!(seats[0].0.draw(0.0).unwrap().pixel(30, 345), start, "the paddle has moved");
    assert_eq!(seats[0].0.world.checksum().unwrap(), seats[1].0.world.checksum().unwrap());
    assert!(seats.iter().all(|seat| seat.0.world.ticks_run() > seat.0.world.tick() + 10));
    assert_fails(seats[0].0.reload(), &["a match"]);
}

const TYPISTS: &str = r#"
    undangle.network.rollback({ "w", "s" }, { "up", "down" })
    local tone = undangle.audio.newSource("tone.wav")
    storage.typed = ""
    function undangle.keypressed(key)
      storage.typed = storage.typed .. key .. " "
      world:spawn { name = key }
      tone:play()
    end
"#;

#[test]
fn each_peers_presses_reach_both_games_once_as_that_players_keys() {
    let folder = folder(TYPISTS);
    let mut seats = meet(folder.path(), Online::Host(any_port()), 1);
    seats[0].1.apply(press("space"));
    rally(&mut seats);
    for seat in &mut seats {
        let typed: String = seat.0.scripts.global(&seat.0.world, "storage.typed").unwrap();
        assert_eq!(typed, "w down w up s up ".repeat(2));
    }
}

#[test]
fn a_match_ends_only_by_a_tick_that_is_no_guess() {
    let folder = folder(
        "undangle.network.rollback({ 'w' }, { 'up' })
         function undangle.update()
           if world.tick % 20 == 0 and not undangle.keyboard.isDown('up') then world:quit(3) end
         end",
    );
    let mut seats = meet(folder.path(), Online::Host(any_port()), 1);
    play_until(&mut seats, |seats| seats[1].0.world.tick() >= 13);
    play_until(&mut seats[..1], |host| host[0].0.world.tick() >= 21);
    assert!(!seats[0].0.is_over());

    seats[1].1.apply(press("up"));
    play_until(&mut seats, |seats| seats[1].0.world.tick() >= 30);
    assert!(seats.iter().all(|seat| !seat.0.is_over()));
    seats[1].1.apply(release("up"));
    play_until(&mut seats, |seats| seats.iter().all(|seat| seat.0.scripts.exit_code() == Some(3)));
}

#[test]
fn peers_whose_games_differ_are_told() {
    let (first, second) = (folder(TYPISTS), folder(&format!("{TYPISTS} storage.cheats = true")));
    let host = Seat::new(first.path(), Online::Host(any_port()));
    let (guest, mut failure) = (host.join(second.path()), None);
    let mut seats = [host, guest];
    play_until(&mut [], |_| {
        failure = seats.iter_mut().find_map(|seat| seat.try_step().err());
        failure.is_some()
    });
    assert_fails(Err::<(), _>(failure.unwrap()), &["the two games differ by tick"]);
}

#[test]
fn a_game_that_is_not_made_for_a_way_of_playing_says_which_is_right() {
    let join = |text: &str| Online::Join(text.parse().unwrap());
    let cases = [
        ("", Online::Serve(any_port()), "calls neither"),
        (LOBBY, Online::Host(any_port()), "undangle serve"),
        (TYPISTS, Online::Serve(any_port()), "--host"),
        (TYPISTS, join("127.0.0.1:9"), "with the code"),
        ("undangle.network.replicate { component = {} }", Online::Serve(any_port()), "component"),
        (
            "undangle.network.replicate { components = { 'Nope' } }",
            Online::Serve(any_port()),
            "Nope",
        ),
        ("undangle.network.rollback({ 'w' }, { 'w' })", Online::Host(any_port()), "listed twice"),
        ("undangle.network.rollback({ 'spcae' }, {})", Online::Host(any_port()), "space"),
        ("undangle.network.getPlayer()", Online::Host(any_port()), "only undangle.draw"),
    ];
    for (main, online, words) in cases {
        assert_fails(try_online(folder(main).path(), online), &[words]);
    }
    assert_fails("127.0.0.1/abc".parse::<undangle_player::Invitation>(), &["hexadecimal"]);
}

#[test]
fn a_session_that_is_online_neither_rewinds_nor_loads() {
    let folder = folder("undangle.network.replicate {} function undangle.update() end");
    let mut session =
        Session::new(|| try_online(folder.path(), Online::Serve(any_port())), 1 << 20);
    for key in ["f5", "space", "f9", "f8"] {
        session.send(press(key));
        session.frame(Duration::from_millis(51));
    }
    assert_eq!(session.game().unwrap().world.tick(), 12);
    assert_fails(session.game().unwrap().record(), &["online"]);
}

#[test]
fn one_who_joins_a_match_that_has_begun_is_told_that_nobody_answers() {
    let folder = folder(TYPISTS);
    let mut seats = meet(folder.path(), Online::Host(any_port()), 1);
    let (mut third, mut outcome) = (seats[0].join(folder.path()), Ok(()));
    play_until(&mut seats, |_| {
        outcome = third.try_step();
        outcome.is_err()
    });
    assert_fails(outcome, &["does not answer"]);
}

#[test]
fn an_error_does_not_pause_a_session_that_is_online() {
    let folder = folder(&format!("{LOBBY} function undangle.update() oops() end"));
    let mut session = Session::new(|| try_online(folder.path(), Online::Serve(any_port())), 0);
    (0..5).for_each(|_| _ = session.frame(crate::session::FRAME));
    assert!(session.error().unwrap().contains("oops"));
    assert!(!session.has_failed());
    assert_eq!(session.game().unwrap().world.tick(), 5);
}
