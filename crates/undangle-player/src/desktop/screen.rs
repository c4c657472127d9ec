//! The window itself, in which a picture is scaled to fit.

use std::error::Error;
use std::num::NonZeroU32;
use std::rc::Rc;
use std::time::Duration;

use softbuffer::{Context, Surface};
use winit::dpi::LogicalSize;
use winit::event_loop::ActiveEventLoop;
use winit::window::{Fullscreen, Window};

use crate::Picture;

pub(super) struct Screen {
    window: Rc<Window>,
    surface: Surface<Rc<Window>, Rc<Window>>,
    /// The size and the title of the last picture.
    size: (u32, u32),
    title: String,
    period: Duration,
}

impl Screen {
    pub(super) fn open(
        events: &ActiveEventLoop,
        picture: &Picture,
    ) -> Result<Self, Box<dyn Error>> {
        let (size, title) = (picture.size(), picture.title().to_owned());
        let attributes = Window::default_attributes()
            .with_title(&title)
            .with_inner_size(LogicalSize::new(size.0, size.1));
        let window = Rc::new(events.create_window(attributes)?);
        let surface = Surface::new(&Context::new(window.clone())?, window.clone())?;
        let monitor = window.current_monitor().or_else(|| events.available_monitors().next());
        let millihertz = monitor.and_then(|it| it.refresh_rate_millihertz()).filter(|&it| it > 0);
        let period = Duration::from_secs(1000) / millihertz.unwrap_or(60_000);
        Ok(Self { window, surface, size, title, period })
    }

    /// The time from one of the monitor's frames to the next.
    pub(super) fn period(&self) -> Duration {
        self.period
    }

    pub(super) fn toggle_fullscreen(&self) {
        let is_windowed = self.window.fullscreen().is_none();
        self.window.set_fullscreen(is_windowed.then_some(Fullscreen::Borderless(None)));
    }

    /// Finds the pixel of the picture that is shown at a point of the window.
    pub(super) fn point_in_picture(&self, point: (f64, f64)) -> (f64, f64) {
        let (scale, corner) = self.fit(self.window.inner_size().into());
        (((point.0 - corner.0) / scale).floor(), ((point.1 - corner.1) / scale).floor())
    }

    pub(super) fn show(&mut self, picture: &Picture) -> Result<(), Box<dyn Error>> {
        self.follow_mode(picture);
        let (width, height): (u32, u32) = self.window.inner_size().into();
        let Some(sides) = NonZeroU32::new(width).zip(NonZeroU32::new(height)) else {
            return Ok(());
        };
        self.surface.resize(sides.0, sides.1)?;

        let (scale, corner) = self.fit((width, height));
        let sources = |len: u32, margin: f64, own: u32| {
            (0..len).map(move |index| {
                let source = (f64::from(index) + 0.5 - margin) / scale;
                (0.0..own.into()).contains(&source).then_some(source as usize)
            })
        };
        let columns = Vec::from_iter(sources(width, corner.0, self.size.0));
        let (pixels, mut buffer) = (picture.bytes().as_chunks::<4>().0, self.surface.buffer_mut()?);
        for (line, row) in
            buffer.chunks_mut(width as usize).zip(sources(height, corner.1, self.size.1))
        {
            let row = row.map_or(&[][..], |row| &pixels[row * self.size.0 as usize..]);
            for (pixel, column) in line.iter_mut().zip(&columns) {
                *pixel =
                    column.and_then(|it| row.get(it)).map_or(0, |&it| u32::from_be_bytes(it) >> 8);
            }
        }
        Ok(buffer.present()?)
    }

    fn follow_mode(&mut self, picture: &Picture) {
        if self.size != picture.size() {
            self.size = picture.size();
            _ = self.window.request_inner_size(LogicalSize::new(self.size.0, self.size.1));
        }
        if self.title != picture.title() {
            picture.title().clone_into(&mut self.title);
            self.window.set_title(&self.title);
        }
    }

    /// Gives how much the picture is enlarged in a window of some size, and where its corner is then.
    fn fit(&self, window: (u32, u32)) -> (f64, (f64, f64)) {
        let [width, height, own_width, own_height] =
            [window.0.max(1), window.1.max(1), self.size.0, self.size.1].map(f64::from);
        let scale = (width / own_width).min(height / own_height);
        (scale, ((width - own_width * scale) / 2.0, (height - own_height * scale) / 2.0))
    }
}
