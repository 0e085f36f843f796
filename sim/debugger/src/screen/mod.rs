//! The debugger's screen.
//!
//! A [`Screen`] turns keys into a [`Session`](crate::Session)'s commands, and draws what the session then shows. It
//! does no I/O, so tests drive it as the terminal does. Only `terminal` and `input` touch the real one.

mod bars;
mod canvas;
mod draw;
mod help;
mod input;
mod keys;
mod layout;
mod lessons;
mod look;
mod panes;
mod prompt;
mod scroll;
mod state;
mod terminal;
mod tour;

pub use look::Colours;
pub use panes::Pane;
pub use state::Screen;
pub use terminal::require_terminal;
pub use tour::Tour;

use crate::{Subject, Trouble};

/// Shows a program until the user quits.
pub fn debug(subject: Subject) -> Result<(), Trouble> {
    terminal::show(Screen::new(subject, input::read_all()?, Colours::from_environment())?)
}

/// Shows the guided tour until the user quits.
pub fn tour() -> Result<(), Trouble> {
    terminal::show(Tour::new().screen(Colours::from_environment())?)
}
