//! What `audio.lua` calls.

use undangle::Result;
use undangle_lua::Scripts;

use crate::Sound;

pub(super) fn install(scripts: &Scripts) -> Result<()> {
    scripts
        .add_function("undangle.native.duration", |world, (it,): (Sound,)| it.duration(world))?;
    scripts.add_function("undangle.native.play", |world, (it,): (Sound,)| it.play(world))?;
    scripts.add_function("undangle.native.adjust", |world, (it,): (Sound,)| it.adjust(world))?;
    scripts.add_function("undangle.native.is_playing", |world, (sound,): (Sound,)| {
        Ok(sound.is_playing(world))
    })?;
    scripts.add_function("undangle.native.pause", |world, (sound,): (Sound,)| {
        sound.pause(world);
        Ok(())
    })?;
    scripts.add_function("undangle.native.stop", |world, (sound,): (Option<Sound>,)| {
        match sound {
            Some(sound) => sound.stop(world),
            None => Sound::stop_all(world),
        }
        Ok(())
    })
}
