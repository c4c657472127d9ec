//! The files of one release of a game, for tests that carry saves from one to another.

use std::collections::BTreeMap;
use std::io;
use std::sync::{Arc, Mutex};

use undangle::{NewGame, Rng, Save, SaveFolder, Scope};

use crate::Game;

/// Each file's text, by its path.
#[derive(Clone)]
pub(crate) struct Release(BTreeMap<String, String>);

/// A running game, and the files that it reads.
pub(crate) struct Session {
    pub(crate) game: Game,
    files: Arc<Mutex<Release>>,
}

impl Release {
    pub(crate) fn of(files: &[(&str, &str)]) -> Self {
        Self(files.iter().map(|&(path, text)| (path.to_owned(), text.to_owned())).collect())
    }

    /// Replaces a piece of text in all files.
    #[track_caller]
    pub(crate) fn edited(&self, old: &str, new: &str) -> Self {
        assert!(self.0.values().any(|text| text.contains(old)), "{old:?} is not there");
        Self(self.0.iter().map(|(path, text)| (path.clone(), text.replace(old, new))).collect())
    }

    pub(crate) fn moved(&self, old: &str, new: &str) -> Self {
        let mut release = self.without(old);
        release.0.insert(new.to_owned(), self.0[old].clone());
        release
    }

    pub(crate) fn without(&self, path: &str) -> Self {
        let mut release = self.clone();
        release.0.remove(path);
        release
    }

    /// Adds a step of migration, which does this to `save`.
    pub(crate) fn migrating(&self, step: &str) -> Self {
        let mut release = self.clone();
        let main = release.0.get_mut("main.lua").unwrap();
        main.insert_str(0, &format!("world:migrate(1, function(save) {step} end) "));
        release
    }

    /// Starts the game as the command does. Its folder has `save`, under the name "auto".
    #[track_caller]
    pub(crate) fn start(&self, seed: u64, save: Option<&Save>) -> Session {
        let (mut game, files) = (Game::new(), Arc::new(Mutex::new(self.clone())));
        *game.world.rng() = Rng::new(seed);
        if let Some(save) = save {
            SaveFolder::new(game._saves.path()).write("auto", save).unwrap();
        }
        let disk = files.clone();
        let loader = move |path: &str| {
            let text = disk.lock().unwrap().0.get(path).cloned();
            text.map(String::into_bytes).ok_or(io::ErrorKind::NotFound.into())
        };
        game.scripts.load_with(&mut game.world, "main.lua", loader).unwrap();
        if !game.scripts.has_restored() {
            game.world.emit(Scope::World, NewGame).unwrap();
        }
        Session { game, files }
    }

    /// Returns the save of a new game after one second.
    #[track_caller]
    pub(crate) fn saved(&self) -> Save {
        self.start(1, None).play("").save()
    }

    /// Has the host restore a save.
    #[track_caller]
    pub(crate) fn restoring(&self, save: &Save) -> Session {
        let mut session = self.start(1, None);
        session.game.world.restore(save).unwrap();
        session
    }

    /// Checks that a restore fails with these words, and changes nothing.
    #[track_caller]
    pub(crate) fn assert_refuses(&self, save: &Save, pieces: &[&str]) {
        let mut world = self.start(1, None).game.world;
        let checksum = world.checksum().unwrap();
        crate::assert_fails(world.restore(save), pieces);
        assert_eq!(world.checksum().unwrap(), checksum);
    }
}

impl Session {
    /// Plays for a second, and then runs `checks`.
    #[track_caller]
    pub(crate) fn play(mut self, checks: &str) -> Self {
        self.game.world.step(1.0).unwrap();
        assert!(self.game.world.reports().is_empty(), "{:?}", self.game.world.reports());
        self.game.run(checks);
        self
    }

    #[track_caller]
    pub(crate) fn reload(mut self, release: &Release) -> Self {
        *self.files.lock().unwrap() = release.clone();
        self.game.scripts.reload(&mut self.game.world).unwrap();
        self
    }

    pub(crate) fn save(&mut self) -> Save {
        self.game.world.save().unwrap()
    }
}
