use undangle_player::{Mixer, Sound};

use crate::*;

const TONE: &str = "tone = undangle.audio.newSource('tone.wav') ";

fn run(game: &mut Game, source: &str) {
    game.scripts.run(&mut game.world, "test.lua", source).unwrap();
}

/// Gives the level at the start of what a game is playing, and for how many hundredths of a second
/// that lasts, up to 100.
fn listen(game: &Game) -> (f32, usize) {
    let (mixer, mut samples) = (Mixer::default(), [0.0; 200]);
    mixer.follow(&game.world);
    mixer.mix(&mut samples, 100.0);
    (samples[0], samples.iter().filter(|&&it| it != 0.0).count() / 2)
}

#[test]
fn a_source_plays_once_at_its_volume_and_pitch() {
    let (mut game, _folder) = start(TONE);
    assert_eq!(listen(&game), (0.0, 0));
    run(&mut game, "tone:play() tone:play() assert(tone:getDuration() == 0.5)");
    assert_eq!(listen(&game), (0.25, 50));
    run(&mut game, "tone:setVolume(0.5) tone:setPitch(2) tone:clone():play()");
    assert_eq!(listen(&game), (0.25, 25));
    step(&mut game, 14);
    run(&mut game, "assert(tone:isPlaying()) assert(not pcall(tone.setPitch, tone:clone(), 0))");
    step(&mut game, 2);
    run(&mut game, "assert(not tone:isPlaying())");
    assert_eq!(listen(&game), (0.0, 0));
}

#[test]
fn a_sound_goes_on_from_its_place_after_a_pause_or_a_save() {
    let (mut game, folder) = start(TONE);
    Sound::new("tone.wav").play(&mut game.world).unwrap();
    step(&mut game, 15);
    Sound::new("tone.wav").pause(&mut game.world);
    step(&mut game, 60);
    assert_eq!(listen(&game), (0.0, 0));

    let mut later = try_start(folder.path()).unwrap();
    later.restore(&game.world.save().unwrap()).unwrap();
    Sound::new("tone.wav").play(&mut later.world).unwrap();
    assert!((25..=26).contains(&listen(&later).1));
}

#[test]
fn music_is_not_doubled_by_a_reload_nor_a_hook_s_sound_by_a_restore() {
    let main = format!(
        "{TONE} tone:setLooping(true) tone:play()
         world:component('Bell')
         world:on_add('Bell', function() undangle.audio.newSource('tone.wav'):play() end)
         function undangle.load() world:spawn {{ Bell = {{}} }} end"
    );
    let (mut game, folder) = start(&main);
    assert_eq!(listen(&game), (0.5, 100));
    step(&mut game, 45);
    write_main(folder.path(), &format!("undangle.audio.newSource('tone.wav') {main}"));
    game.reload().unwrap();
    let save = game.world.save().unwrap();
    game.restore(&save).unwrap();
    assert_eq!(listen(&game), (0.25, 100));
    run(&mut game, "tone:stop()");
    assert_eq!(listen(&game), (0.0, 0));
}

#[test]
fn sounds_are_read_as_tools_write_them_and_damage_is_only_an_error() {
    let (mut game, folder) = start("");
    let mut piped = std::fs::read(folder.path().join("tone.wav")).unwrap();
    [4, 40].into_iter().for_each(|length| piped[length..length + 4].fill(0xff));
    let files = [
        &piped[..],
        include_bytes!("../fixtures/tone.ogg"),
        include_bytes!("../fixtures/tone.mp3"),
    ];
    let (mut rng, mut count) = (undangle::Rng::new(1), 0);
    let mut length_of = |bytes: &[u8]| {
        count += 1;
        std::fs::write(folder.path().join(count.to_string()), bytes).unwrap();
        let sound = Sound::new(count.to_string());
        sound.play(&mut game.world).and_then(|()| sound.duration(&game.world))
    };
    for file in files {
        assert!((length_of(file).unwrap() - 0.5).abs() < 0.01);
        for _ in 0..60 {
            let mut damaged = file.to_vec();
            damaged[rng.range(0..=200) as usize] = rng.bits() as u8;
            damaged.truncate(rng.range(0..=2 * file.len() as i64) as usize);
            assert!(
                length_of(&damaged)
                    .err()
                    .is_none_or(|it| it.to_string().contains("cannot read the sound"))
            );
        }
    }
}

#[test]
fn a_mixer_follows_a_restore_to_an_earlier_place() {
    let (mut game, _folder) = start(&format!("{TONE} function undangle.load() tone:play() end"));
    let (save, mixer, mut samples) = (game.world.save().unwrap(), Mixer::default(), [0.0; 80]);
    for _ in 0..2 {
        mixer.follow(&game.world);
        mixer.mix(&mut samples, 100.0);
        assert!(samples.iter().all(|&level| level == 0.25));
        step(&mut game, 24);
        mixer.follow(&game.world);
        game.restore(&save).unwrap();
    }
}
