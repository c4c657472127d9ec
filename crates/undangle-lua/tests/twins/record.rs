//! What an unbroken run does, and the comparison of a twin with it.

use std::fs;
use std::path::Path;

use undangle::Save;

use crate::TICKS;
use crate::failure::note;
use crate::game::Game;
use crate::program::Sources;

/// A run after one tick, or after "new_game".
pub struct Moment {
    pub output: String,
    pub checksum: u128,
    pub save: Save,
}

/// The moments of a run, by tick.
pub struct Record(pub Vec<Moment>);

impl Record {
    pub fn of(sources: &Sources, seed: u64) -> Self {
        let mut game = Game::load(sources, seed);
        let moments = (0..=TICKS).map(|tick| {
            let _note = note(|| format!("on tick {tick} of the unbroken run"));
            let output = if tick == 0 { game.start() } else { game.step() };
            Moment { output, checksum: game.checksum(), save: game.save() }
        });
        Self(moments.collect())
    }

    /// Asserts that a twin is in the state of that tick.
    #[track_caller]
    pub fn assert_at(&self, tick: usize, twin: &mut Game) {
        assert_eq!(twin.tick(), tick);
        assert_eq!(twin.checksum(), self.0[tick].checksum, "the checksums of tick {tick} differ");
    }

    /// Runs a twin for so many ticks, or to the end. Each must print the same, and the last must leave
    /// the same state.
    pub fn follow(&self, twin: &mut Game, ticks: usize) {
        let end = TICKS.min(twin.tick() + ticks);
        for tick in twin.tick() + 1..=end {
            assert_same_output(&twin.step(), &self.0[tick].output, tick);
        }
        self.assert_at(end, twin);
    }

    pub fn write(&self, folder: &Path) {
        for (tick, Moment { output, checksum, save }) in self.0.iter().enumerate() {
            fs::write(folder.join(format!("{tick}.txt")), format!("{checksum}\n{output}")).unwrap();
            fs::write(folder.join(format!("{tick}.sav")), save.bytes()).unwrap();
        }
    }

    pub fn read(folder: &Path) -> Self {
        let moments = (0..=TICKS).map(|tick| {
            let text = fs::read_to_string(folder.join(format!("{tick}.txt"))).unwrap();
            let (checksum, output) = text.split_once('\n').unwrap();
            let save = Save::read_file(folder.join(format!("{tick}.sav"))).unwrap();
            Moment { output: output.to_owned(), checksum: checksum.parse().unwrap(), save }
        });
        Self(moments.collect())
    }
}

/// Returns what a run prints that is never saved, by tick.
pub fn outputs(sources: &Sources, seed: u64) -> Vec<String> {
    let mut game = Game::load(sources, seed);
    (0..=TICKS).map(|tick| if tick == 0 { game.start() } else { game.step() }).collect()
}

/// Fails with the first line that differs. Its tag leads to the `print` in the scripts.
#[track_caller]
pub fn assert_same_output(found: &str, expected: &str, tick: usize) {
    if found == expected {
        return;
    }
    let same = found.lines().zip(expected.lines()).take_while(|(a, b)| a == b).count();
    let before = expected.lines().take(same).last().unwrap_or("(the start of the tick)");
    let [found, expected] =
        [found, expected].map(|text| text.lines().nth(same).unwrap_or("(the end of the tick)"));
    panic!(
        "tick {tick} prints otherwise\n   after: {before}\nexpected: {expected}\n   found: {found}"
    );
}
