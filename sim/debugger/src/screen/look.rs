//! Styles, by what they mean. They use the terminal's own palette and background, so they suit light and dark ones,
//! and whatever a colour says, a sign says too.

use millsim_members::ops::Phase;
use ratatui::style::{Color, Modifier, Style};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Colours {
    Used,
    Unused,
}

impl Colours {
    pub(super) fn from_environment() -> Self {
        match std::env::var_os("NO_COLOR") {
            Some(value) if !value.is_empty() => Self::Unused,
            _ => Self::Used,
        }
    }
}

pub const PLAIN: Style = Style::new();
pub const FAINT: Style = PLAIN.add_modifier(Modifier::DIM);
pub const STRONG: Style = PLAIN.add_modifier(Modifier::BOLD);
pub const CURSOR: Style = PLAIN.add_modifier(Modifier::REVERSED).remove_modifier(Modifier::DIM);
pub const KEY: Style = STRONG.fg(Color::Cyan);
pub const FOCUSED: Style = KEY.add_modifier(Modifier::REVERSED);
/// What runs next.
pub const NEXT: Style = STRONG.fg(Color::Yellow);
pub const BREAKPOINT: Style = STRONG.fg(Color::Red);
pub const ERROR: Style = STRONG.fg(Color::Red);
pub const NAME: Style = PLAIN.fg(Color::Cyan);
pub const DROPPED: Style = STRONG.fg(Color::Green);
pub const READ: Style = STRONG.fg(Color::Yellow);
pub const PUSHED_OFF: Style = PLAIN.fg(Color::Red);
pub const STALL: Style = PLAIN.fg(Color::Red);
pub const NONE: Style = PLAIN.fg(Color::Magenta).add_modifier(Modifier::ITALIC);
pub const NAR: Style = ERROR.add_modifier(Modifier::REVERSED);

pub fn phase(phase: Phase) -> Style {
    PLAIN.fg(match phase {
        Phase::Reader => Color::Cyan,
        Phase::Op => Color::Green,
        Phase::Call => Color::Yellow,
        Phase::Pick => Color::Magenta,
        Phase::Writer => Color::Blue,
        Phase::Transfer => Color::Red,
    })
}
