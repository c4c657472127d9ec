use std::cell::Cell;
use std::path::PathBuf;
use std::rc::Rc;
use std::time::Duration;

use undangle::Error;
use undangle_player::{Host, Session};

use crate::*;

/// A little over one tick.
pub(crate) const FRAME: Duration = Duration::from_nanos(16_666_667);

struct Editor {
    folder: PathBuf,
    has_edited: Rc<Cell<bool>>,
}

impl Host for Editor {
    fn start(&mut self) -> Result<Game> {
        try_start(&self.folder)
    }

    fn take_edit(&mut self) -> bool {
        self.has_edited.take()
    }

    fn show_error(&mut self, _: Option<&Game>, _: &Error) {}
}

struct Desk {
    session: Session<Editor>,
    folder: TempDir,
    has_edited: Rc<Cell<bool>>,
}

impl Desk {
    fn new(main: &str, rewind_bytes: usize) -> Self {
        let (folder, has_edited) = (folder(main), Rc::<Cell<bool>>::default());
        let editor = Editor { folder: folder.path().into(), has_edited: has_edited.clone() };
        Self { session: Session::new(editor, rewind_bytes), folder, has_edited }
    }

    fn frames(&mut self, count: usize) -> &mut Self {
        (0..count).for_each(|_| _ = self.session.frame(FRAME));
        self
    }

    fn hold(&mut self, key: &str, frames: usize) -> &mut Self {
        self.session.send(press(key));
        self.frames(frames).session.send(release(key));
        self
    }

    fn edit(&mut self, main: &str) -> &mut Self {
        write_main(self.folder.path(), main);
        self.has_edited.set(true);
        self
    }

    fn count(&mut self) -> i64 {
        let game = self.session.game().unwrap();
        game.scripts.global(&game.world, "count").unwrap()
    }
}

const COUNTER: &str = "count = 0 function undangle.update() count = count + 1 end";
const PLENTY: usize = 64 << 20;

#[test]
fn ticks_are_fixed_whatever_the_frames_are() {
    let mut desk = Desk::new(COUNTER, PLENTY);
    (0..41).for_each(|_| _ = desk.session.frame(FRAME / 4));
    assert_eq!(desk.count(), 10);
    desk.session.frame(FRAME * 2);
    assert_eq!(desk.count(), 12);
    desk.session.frame(Duration::from_secs(3600));
    assert!(desk.count() <= 19);
}

#[test]
fn holding_a_key_rewinds_as_far_as_the_memory_reaches() {
    let mut desk = Desk::new(COUNTER, PLENTY);
    let earlier = desk.frames(60).hold("f8", 10).count();
    assert!((0..=40).contains(&earlier), "{earlier}");
    assert_eq!(desk.frames(5).count(), earlier + 5);
    assert_eq!(desk.hold("f8", 100).count(), 0);

    let size = desk.session.game().unwrap().mark().unwrap().size();
    let mut cramped = Desk::new(COUNTER, 3 * size);
    assert!((1..300).contains(&cramped.frames(300).hold("f8", 200).count()));
}

#[test]
fn a_quick_save_is_there_in_the_next_run_and_the_game_never_hears_its_keys() {
    let main = format!("{COUNTER} function undangle.keypressed() error('heard') end");
    let mut desk = Desk::new(&main, PLENTY);
    assert_eq!(desk.frames(7).hold("f9", 0).hold("f5", 0).frames(9).hold("f9", 0).count(), 7);
    assert_eq!(desk.frames(1).session.error(), None);

    let path = desk.folder.path().to_owned();
    let mut next = Session::new(|| try_start(&path), PLENTY);
    next.send(press("f9"));
    assert_eq!(next.game().unwrap().world.tick(), 7);
}

#[test]
fn an_error_pauses_the_game_until_an_edit_mends_it() {
    let main = "count = 0
        function undangle.load() world:task(function() world:wait(0.5); count = BONUS end) end";
    let mut desk = Desk::new(&main.replace("BONUS", "bonus()"), PLENTY);
    let before = desk.session.frame(FRAME).clone();
    assert!(desk.frames(90).session.error().unwrap().contains("main.lua:2:"));
    assert!(desk.session.game().unwrap().world.tick() < 35);
    assert_ne!(*desk.session.frame(FRAME), before);

    assert_eq!(desk.hold("f8", 5).session.error(), None);
    assert!(desk.frames(90).session.error().unwrap().contains("main.lua:2:"));

    assert!(desk.edit("oops(").frames(1).session.error().unwrap().contains("main.lua:1:"));
    // The task that has failed is waiting again, and finishes in the new code.
    assert_eq!(desk.edit(&main.replace("BONUS", "50")).frames(60).count(), 50);
    assert_eq!(desk.session.error(), None);
}

#[test]
fn a_game_that_cannot_start_starts_once_it_is_mended() {
    for broken in ["oops(", "g.newImage('later.png')", "function undangle.load() oops() end"] {
        let mut desk = Desk::new(broken, PLENTY);
        assert!(desk.frames(3).session.error().unwrap().contains("main.lua:1:"));
        assert_eq!(desk.edit("function undangle.load() count = 5 end").frames(1).count(), 5);
    }
}

#[test]
fn an_error_in_drawing_is_shown_and_enter_ignores_it() {
    let mut desk = Desk::new(&format!("{COUNTER} function undangle.draw() oops() end"), PLENTY);
    assert_eq!(desk.frames(5).count(), 1);
    assert!(desk.session.error().unwrap().contains("oops"));
    assert_eq!(desk.hold("return", 5).count(), 6);
}

#[test]
fn rewinding_reaches_back_past_an_edit_and_keeps_the_new_code() {
    let mut desk = Desk::new(COUNTER, PLENTY);
    desk.frames(20).edit(&COUNTER.replace("+ 1", "+ 100")).frames(3);
    assert_eq!(desk.count(), 320);
    assert_eq!(desk.hold("f8", 50).frames(2).count(), 200);
}

#[test]
fn a_hook_that_quits_does_not_end_the_game_in_a_restore() {
    let (mut game, _folder) = start(
        "world:component('Hero')
         world:on_remove('Hero', function() world:quit(3) end)
         function undangle.load() world:spawn { Hero = {} } end",
    );
    let save = game.world.save().unwrap();
    game.world.restore(&save).unwrap();
    assert_eq!(game.scripts.exit_code(), None);
    game.world.clear();
    assert_eq!(game.scripts.exit_code(), Some(3));
}

#[test]
fn an_edit_that_does_not_load_is_no_failure_of_the_game() {
    let mut desk = Desk::new(COUNTER, PLENTY);
    assert!(desk.frames(5).edit("oops(").frames(5).session.error().is_some());
    assert!(!desk.session.has_failed());
    assert_eq!(desk.edit(COUNTER).frames(1).count(), 6);
}

#[test]
fn a_key_that_is_let_go_during_a_rewind_is_released_afterwards() {
    let main = "count = 0
        function undangle.keypressed() count = count + 1 end
        function undangle.keyreleased() count = count - 1 end";
    let mut desk = Desk::new(main, PLENTY);
    desk.session.send(press("right"));
    desk.frames(30).session.send(press("f8"));
    desk.frames(1).session.send(release("right"));
    desk.hold("left", 1).frames(1).session.send(release("f8"));
    assert_eq!(desk.count(), 1);
    assert_eq!(desk.frames(2).count(), 0);
}
