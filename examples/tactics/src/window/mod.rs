//! The window. It reads the world and its events, and changes it only by sending [`Input`].
//!
//! [`Input`]: control::Input

mod art;
mod board;
mod controls;
mod hud;
mod layout;

use std::{panic, process};

use macroquad::prelude::*;
use tactics::{Game, TICK, control};
use undangle::Result;
use undangle_inspector::Inspector;
use undangle_lua::Watcher;

use art::{Fonts, palette};
use board::BoardView;
use controls::Controls;
use hud::Toast;

/// After a longer frame the game falls behind, rather than race to catch up.
const LONGEST_FRAME: f64 = 0.25;

/// A game, and the tools that work on it while it runs.
pub struct Session {
    pub game: Game,
    /// If not, it has still to be begun.
    pub is_resumed: bool,
    pub watcher: Watcher,
    pub inspector: Option<Inspector>,
}

/// Plays until the window is closed.
pub fn run(session: Session) {
    // macroquad's only way to say that there is no display is a panic.
    panic::set_hook(Box::new(|panic| {
        let reason = panic.payload_as_str().unwrap_or_default();
        eprintln!("error: cannot open a window; is there a display? ({reason})");
        eprintln!("With --headless the game plays itself, without one.");
        process::exit(1);
    }));
    let settings = Conf {
        window_title: "The Hollow Keep".to_owned(),
        window_width: layout::SCREEN.w as i32,
        window_height: layout::SCREEN.h as i32,
        high_dpi: true,
        sample_count: 4,
        ..Conf::default()
    };
    macroquad::Window::from_config(settings, async move {
        drop(panic::take_hook());
        if let Err(error) = play(session).await {
            eprintln!("error: {error}");
            process::exit(1);
        }
    });
}

async fn play(Session { mut game, is_resumed, mut watcher, mut inspector }: Session) -> Result<()> {
    let (fonts, mut controls) = (Fonts::load()?, Controls::new());
    let (mut board, mut toast) = (BoardView::new(&mut game.world), Toast::default());
    // Not before there is a window: a new game replaces the autosave.
    if !is_resumed {
        game.begin()?;
    }
    let Game { world, scripts } = &mut game;

    let mut unplayed = 0.0;
    prevent_quit();
    while !is_quit_requested() {
        if watcher.take_change() {
            match scripts.reload(world) {
                Ok(()) => toast.notify("Scripts reloaded.".to_owned()),
                Err(error) => world.report(error),
            }
        }
        for input in controls.take() {
            control::send(world, input)?;
        }
        unplayed += f64::from(get_frame_time()).min(LONGEST_FRAME);
        while unplayed >= TICK {
            unplayed -= TICK;
            if inspector.as_mut().is_none_or(|inspector| inspector.serve(world)) {
                world.step(TICK)?;
            }
        }

        clear_background(palette::BACKDROP);
        set_camera(&layout::camera());
        // A script can leave the world unfit to draw. The game goes on, so that it can be mended.
        let drawn = [board.draw(world, &fonts), hud::draw(world, &fonts)];
        drawn.into_iter().filter_map(Result::err).for_each(|error| world.report(error));
        toast.take_news(world)?;
        toast.draw(&fonts);
        next_frame().await;
    }
    control::autosave(world)
}
