//! Showing a session in a window.

#[cfg_attr(target_os = "linux", path = "linux/mod.rs")]
#[cfg_attr(not(target_os = "linux"), path = "other/mod.rs")]
mod devices;
mod screen;
mod sound;

use std::fmt;
use std::time::Instant;

use undangle::{Error, ErrorKind, Result};
use winit::application::ApplicationHandler;
use winit::event::{ElementState, KeyEvent, MouseButton, MouseScrollDelta, WindowEvent};
use winit::event_loop::{ActiveEventLoop, ControlFlow, EventLoop};
use winit::keyboard::{Key, KeyCode, ModifiersState, PhysicalKey};
use winit::window::WindowId;

use self::devices::gamepads::Gamepads;
use self::screen::Screen;
use self::sound::Speaker;
use crate::{Host, InputEvent, Session};

/// How far a touchpad scrolls for one notch of a wheel.
const PIXELS_A_NOTCH: f64 = 100.0;

/// A connection to the display, on which one session can be played. It needs the main thread.
///
/// ```no_run
/// use undangle_player::{Game, Session, Window};
///
/// let start = || {
///     let mut game = Game::new(undangle::World::new(), "my-game", &Default::default())?;
///     game.load(&[], None)?;
///     game.begin(None).map(|()| game)
/// };
/// Window::connect()?.play(&mut Session::new(start, 64 << 20))?;
/// # Ok::<(), undangle::Error>(())
/// ```
pub struct Window(EventLoop<()>);

impl Window {
    /// Fails if there is no display.
    pub fn connect() -> Result<Self> {
        let absent = |error| format!("there is no display ({})", cause_of(error));
        let mut builder = EventLoop::builder();
        // That menu's Quit would end the process at once, with nothing saved.
        #[cfg(target_os = "macos")]
        winit::platform::macos::EventLoopBuilderExtMacOS::with_default_menu(&mut builder, false);
        builder.build().map(Self).map_err(|error| cannot_show(absent(error)))
    }

    /// Opens the window, and plays until that is closed or the session is over. F11 fills the screen.
    pub fn play(self, session: &mut Session<impl Host>) -> Result<()> {
        let speaker = Speaker::open(session.mixer());
        let (gamepads, now) = (Gamepads::new(), Instant::now());
        let mut player = Player {
            session,
            screen: None,
            speaker,
            gamepads,
            modifiers: ModifiersState::empty(),
            last_frame: now,
            next_frame: now,
            outcome: Ok(()),
        };
        self.0.run_app(&mut player).map_err(cannot_show)?;
        player.outcome
    }
}

impl fmt::Debug for Window {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Window").finish_non_exhaustive()
    }
}

/// Leaves out the line of its own source that winit begins an error with.
fn cause_of(error: impl fmt::Display) -> String {
    error.to_string().rsplit(": ").next().unwrap_or_default().trim_end_matches('.').to_owned()
}

fn cannot_show(error: impl fmt::Display) -> Error {
    Error::new(ErrorKind::Io, error).context("cannot open a window")
}

struct Player<'s, H> {
    session: &'s mut Session<H>,
    /// The window, which is opened for the first frame, whose size it takes.
    screen: Option<Screen>,
    speaker: Speaker,
    gamepads: Gamepads,
    modifiers: ModifiersState,
    last_frame: Instant,
    next_frame: Instant,
    outcome: Result<()>,
}

impl<H: Host> Player<'_, H> {
    fn show_frame(&mut self, events: &ActiveEventLoop) -> Result<()> {
        let now = Instant::now();
        self.speaker.follow_default(self.session.mixer());
        self.session.set_gamepads(self.gamepads.read());
        let picture = self.session.frame(now - self.last_frame);
        let screen = match &mut self.screen {
            Some(screen) => screen,
            none => {
                none.insert(Screen::open(events, picture).map_err(cause_of).map_err(cannot_show)?)
            }
        };
        screen.show(picture).map_err(cannot_show)?;
        (self.last_frame, self.next_frame) = (now, (self.next_frame + screen.period()).max(now));
        Ok(())
    }

    fn take_key(&mut self, events: &ActiveEventLoop, event: KeyEvent) {
        let KeyEvent { physical_key, logical_key, state, text, repeat, .. } = event;
        let has_command = self.modifiers.super_key();
        if cfg!(target_os = "macos") && has_command && logical_key == Key::Character("q".into()) {
            return events.exit();
        }
        match physical_key {
            PhysicalKey::Code(KeyCode::F11) if state.is_pressed() && !repeat => {
                if let Some(screen) = &self.screen {
                    screen.toggle_fullscreen();
                }
            }
            // winit names its codes as the W3C does.
            PhysicalKey::Code(code) if !repeat => {
                if let Some(event) = InputEvent::of_key(&format!("{code:?}"), state.is_pressed()) {
                    self.session.send(event);
                }
            }
            _ => {}
        }
        // Ctrl with Alt is how Windows types with AltGr.
        let is_shortcut = has_command || self.modifiers.control_key() && !self.modifiers.alt_key();
        let is_typed = state.is_pressed() && !is_shortcut;
        if let Some(text) = text.filter(|it| is_typed && !it.contains(char::is_control)) {
            self.session.send(InputEvent::TextInput(text.into()));
        }
    }

    fn take_click(&mut self, state: ElementState, button: MouseButton) {
        use MouseButton::{Back, Forward, Left, Middle, Right};
        let event =
            if state.is_pressed() { InputEvent::MousePressed } else { InputEvent::MouseReleased };
        let known = (1..).zip([Left, Right, Middle, Back, Forward]).find(|&(_, it)| it == button);
        if let Some((number, _)) = known {
            self.session.send(event(number));
        }
    }
}

impl<H: Host> ApplicationHandler for Player<'_, H> {
    fn resumed(&mut self, _: &ActiveEventLoop) {}

    fn window_event(&mut self, events: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        match event {
            WindowEvent::CloseRequested | WindowEvent::Destroyed => events.exit(),
            WindowEvent::Focused(false) => self.session.release_all(),
            WindowEvent::KeyboardInput { event, is_synthetic: false, .. } => {
                self.take_key(events, event)
            }
            WindowEvent::ModifiersChanged(modifiers) => self.modifiers = modifiers.state(),
            WindowEvent::MouseInput { state, button, .. } => self.take_click(state, button),
            WindowEvent::CursorMoved { position, .. } => {
                if let Some(screen) = &self.screen {
                    let (x, y) = screen.point_in_picture(position.into());
                    self.session.send(InputEvent::MouseMoved(x, y));
                }
            }
            WindowEvent::MouseWheel { delta, .. } => self.session.send(match delta {
                MouseScrollDelta::LineDelta(x, y) => InputEvent::WheelMoved((-x).into(), y.into()),
                MouseScrollDelta::PixelDelta(by) => {
                    InputEvent::WheelMoved(-by.x / PIXELS_A_NOTCH, by.y / PIXELS_A_NOTCH)
                }
            }),
            _ => {}
        }
    }

    fn about_to_wait(&mut self, events: &ActiveEventLoop) {
        if !events.exiting() && Instant::now() >= self.next_frame {
            self.outcome = self.show_frame(events);
        }
        if self.outcome.is_err() || self.session.is_over() {
            events.exit();
        }
        events.set_control_flow(ControlFlow::WaitUntil(self.next_frame));
    }

    fn exiting(&mut self, _: &ActiveEventLoop) {
        self.screen = None;
    }
}
