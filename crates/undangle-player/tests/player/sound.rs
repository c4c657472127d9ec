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
