use std::fs;

use undangle::Rng;
use undangle_player::{Recording, Session};

use crate::session::FRAME;
use crate::*;

/// It uses chance, new ids, sounds, its own saves, and a listener that would notice a restore.
const GAME: &str = "
    world:component('Dot', { x = 0.0 })
    local tone, restores = undangle.audio.newSource('tone.wav'), 0
    world:on('restored', function() restores = restores + 1 end)
    function undangle.keypressed(key)
      if key == 'a' then world:spawn { Dot = { x = math.random() } }; tone:clone():play() end
      if key == 's' then world:save('slot') end
      if key == 'd' and #world:saves() > 0 then world:restore('slot') end
    end
    function undangle.update(dt)
      for _, dot in world:each('Dot') do
        if undangle.keyboard.isDown('w') then dot.x = math.sin(dot.x + dt) end
      end
    end";

fn replay(folder: &Path, recording: Recording) -> Result<u128> {
    let mut game = Game::replaying(World::new(), folder, &options(), recording)?;
    game.load(&[], None)?;
    game.begin(None)?;
    while !game.is_over() {
        game.step(Input::default())?;
    }
    game.world.checksum()
}

fn record(main: &str, ticks: usize) -> (Recording, TempDir) {
    let (mut game, folder) = start(main);
    game.record().unwrap();
    step(&mut game, ticks);
    (game.recording().unwrap(), folder)
}

#[test]
fn a_replay_ends_as_the_session_did_through_rewinds_loads_and_saves() {
    const KEYS: [&str; 14] =
        ["a", "a", "a", "w", "w", "w", "w", "w", "s", "d", "f8", "f8", "f5", "f9"];
    let seeds = std::env::var("UNDANGLE_SEEDS").map_or(8, |it| it.parse().unwrap());
    let mut longest = 0;
    for seed in 0..seeds {
        let (folder, mut rng) = (folder(GAME), Rng::new(seed));
        let start = || try_start(folder.path()).and_then(|mut game| game.record().map(|()| game));
        let mut session = Session::new(start, 64 << 20);
        for _ in 0..30 {
            let key = KEYS[rng.range(0..=KEYS.len() as i64 - 1) as usize];
            session.send(press(key));
            (0..rng.range(0..=12)).for_each(|_| _ = session.frame(FRAME));
            session.send(release(key));
            assert_eq!(session.error(), None);
        }
        let (game, path) = (session.game().unwrap(), folder.path().join("bug.replay"));
        game.recording().unwrap().write_file(&path).unwrap();

        // It needs none of the player's saves, and writes none.
        let saves = folder.path().join("saves");
        _ = fs::remove_dir_all(&saves);
        let recording = Recording::read_file(&path).unwrap();
        longest = longest.max(recording.ticks());
        assert_eq!(
            replay(folder.path(), recording).unwrap(),
            game.world.checksum().unwrap(),
            "seed {seed}"
        );
        assert!(!saves.exists());
    }
    assert!(longest > 60, "no recording has had a check on its way");
}

#[test]
fn a_recording_of_the_first_format_replays() {
    let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures");
    let recording = Recording::read_file(fixtures.join("trial.replay")).unwrap();
    assert!(recording.ticks() > 200);
    replay(&fixtures.join("trial"), recording).unwrap();
}

#[test]
fn a_replay_says_when_it_has_gone_astray() {
    let main = "function undangle.update() if world.tick == 100 then storage.gold = 1 end end";
    let (recording, folder) = record(main, 130);
    write_main(folder.path(), &main.replace("= 1 ", "= 2 "));
    assert_fails(replay(folder.path(), recording), &["differs", "between its ticks 60 and 120"]);
}

#[test]
fn a_damaged_recording_is_refused_by_name() {
    let (recording, folder) = record(GAME, 5);
    let path = folder.path().join("bug.replay");
    recording.write_file(&path).unwrap();
    let bytes = fs::read(&path).unwrap();
    for len in (0..bytes.len()).step_by(7) {
        fs::write(&path, &bytes[..len]).unwrap();
        assert_fails(Recording::read_file(&path), &["bug.replay", "recording"]);
    }
    fs::write(&path, [&bytes[..8], &[9], &bytes[9..]].concat()).unwrap();
    assert_fails(Recording::read_file(&path), &["newer"]);
    assert_fails(Recording::read_file(folder.path()), &["not a file"]);
}
