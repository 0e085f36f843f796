//! The panes. Each turns a [`Scene`] into the lines that it has room for.

pub mod belt;
pub mod code;
mod flights;
mod memory;
mod operands;
mod output;
mod scratchpad;
pub mod source;
mod stack;
mod streams;
mod timeline;

use std::ops::{Index, IndexMut};
use std::sync::Arc;

use millsim_host::Location;
use millsim_machine::view::{Cursor, FrameState};
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::Line;

use super::canvas::{Shift, heading, line, paint_all, span, wrap};
use super::look;
use super::scroll::Scroll;
use crate::format::file_name;
use crate::{Activation, FrameLineage, Session};

millsim_members::named_enum! {
    /// In the order in which they are laid out.
    pub enum Pane {
        Source = "Source",
        Code = "conAsm",
        Belt = "Belt",
        Flights = "In flight",
        Timeline = "Timeline",
        Streams = "Streams",
        Stack = "Stack",
        Output = "Output",
        Scratchpad = "Scratchpad",
        Memory = "Memory",
    }
}

/// The chosen frame, at the present moment.
pub struct Scene<'s> {
    pub session: &'s Session<'s>,
    /// The activation's number in the call stack.
    pub number: usize,
    pub activation: Activation,
    pub cursor: Cursor,
    pub state: FrameState,
    pub lineage: FrameLineage,
    pub focus: Pane,
}

impl<'s> Scene<'s> {
    pub fn new(session: &'s Session<'s>, focus: Pane) -> Self {
        let (number, activation) = session.selected();
        let level = activation.level;
        let (cursor, state, lineage) = (session.cursor(level), session.frame(level), session.lineage(level));
        Self { session, number, activation, cursor, state, lineage, focus }
    }
}

/// Where the user has turned each pane to.
#[derive(Default)]
pub struct Places {
    scrolls: [Scroll; Pane::ALL.len()],
    /// A line that the source pane shows in place of the current one.
    pub listed: Option<(Arc<str>, u32)>,
    pub address: Option<u64>,
}

impl Places {
    /// Memory stays where it is, to be watched as the program runs.
    pub fn go_home(&mut self) {
        self.listed = None;
        Pane::ALL.iter().filter(|&&pane| pane != Pane::Memory).for_each(|&pane| self[pane].moved = 0);
    }
}

impl Index<Pane> for Places {
    type Output = Scroll;

    fn index(&self, pane: Pane) -> &Scroll {
        &self.scrolls[pane as usize]
    }
}

impl IndexMut<Pane> for Places {
    fn index_mut(&mut self, pane: Pane) -> &mut Scroll {
        &mut self.scrolls[pane as usize]
    }
}

/// The columns and rows below a pane's title.
#[derive(Clone, Copy)]
struct Room {
    width: usize,
    height: usize,
}

/// What a pane shows.
#[derive(Default)]
struct Sheet {
    /// It follows the pane's name.
    title: String,
    lines: Vec<Line<'static>>,
    /// The columns that do not scroll sideways.
    gutter: usize,
}

impl Sheet {
    fn new(title: String, lines: Vec<Line<'static>>) -> Self {
        Self { title, lines, gutter: 0 }
    }

    /// For a pane with nothing to show.
    fn saying(title: String, text: &str, room: Room) -> Self {
        let pieces = wrap(text, room.width.saturating_sub(2));
        Self::new(title, pieces.into_iter().map(|piece| line(format!(" {piece}"), look::FAINT)).collect())
    }
}

impl Pane {
    /// Those that take turns on a small screen, by their keys. The first get room of their own first.
    pub const TABS: &[Self] = &[
        Self::Flights,
        Self::Stack,
        Self::Output,
        Self::Timeline,
        Self::Streams,
        Self::Scratchpad,
        Self::Memory,
    ];

    pub(super) fn draw(self, scene: &Scene, places: &mut Places, buffer: &mut Buffer, area: Rect) {
        let room = Room { width: area.width.into(), height: area.height.saturating_sub(1).into() };
        let sheet = match self {
            Self::Source => source::sheet,
            Self::Code => code::sheet,
            Self::Belt => belt::sheet,
            Self::Flights => flights::sheet,
            Self::Timeline => timeline::sheet,
            Self::Streams => streams::sheet,
            Self::Stack => stack::sheet,
            Self::Output => output::sheet,
            Self::Scratchpad => scratchpad::sheet,
            Self::Memory => memory::sheet,
        };
        let Sheet { title, lines, gutter } = sheet(scene, places, room);
        let scroll = &mut places[self];
        let widest = lines.iter().map(Line::width).max().unwrap_or(0);
        (scroll.page, scroll.sideways) =
            (room.height, scroll.sideways.min(widest.saturating_sub(room.width)));
        let name = span(format!(" {self} "), if scene.focus == self { look::FOCUSED } else { look::STRONG });
        let gap = if scene.focus == self { " " } else { "" };
        let title = (!title.is_empty()).then(|| span(format!("{gap}{title} "), look::PLAIN));
        let inside = heading(buffer, area, [name].into_iter().chain(title).collect());
        paint_all(buffer, inside, &lines, Shift { kept: gutter, skipped: scroll.sideways });
    }
}

/// Such as `append, list.c:41`.
pub fn place_name(Location { function, line }: &Location) -> String {
    line.as_ref()
        .map_or(function.to_string(), |(file, line)| format!("{function}, {}:{line}", file_name(file)))
}
