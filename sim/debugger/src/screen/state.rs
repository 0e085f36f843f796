//! What the screen remembers, and how a command's reply changes it.

use std::sync::{Arc, mpsc};

use millsim_host::{Capture, Ending, Streams, with_commas};
use ratatui::text::Line;

use super::canvas::line;
use super::lessons::Lesson;
use super::look::{self, Colours};
use super::panes::{Pane, Places};
use super::prompt::Prompt;
use super::scroll::Scroll;
use crate::format::file_name;
use crate::listing::Schedule;
use crate::{Done, Reply, Session, Subject, Trouble, Wish};

/// A longer reply covers the panes.
pub(super) const MOST_MESSAGE_LINES: usize = 4;

/// Text that covers the panes until it is closed.
pub(super) struct Overlay {
    pub title: String,
    pub lines: Vec<Line<'static>>,
    pub scroll: Scroll,
}

/// What takes the keys.
pub(super) enum Mode {
    Panes,
    Typing,
    Reading(Overlay),
    Quitting,
}

pub struct Screen<'a> {
    pub session: Session<'a>,
    pub(super) program: String,
    pub(super) colours: Colours,
    pub(super) mode: Mode,
    pub(super) prompt: Prompt,
    pub(super) message: Vec<Line<'static>>,
    /// The pane that the arrows act on, and whether it has the whole screen.
    pub(super) focus: Pane,
    pub(super) is_zoomed: bool,
    /// The pane that shows for certain, of those that take turns.
    pub(super) tab: Pane,
    /// As last drawn.
    pub(super) shown: Vec<Pane>,
    pub(super) places: Places,
    /// The last command that went to another moment.
    pub(super) last_move: Option<String>,
    /// Only in the tour.
    pub(super) lesson: Option<&'static Lesson>,
    /// The tab that a lesson has put its own in place of.
    displaced_tab: Option<Pane>,
    /// The cycles that the last move forward stalled for, by their causes.
    pub(super) stalls: Vec<(&'static str, u64)>,
    notes: mpsc::Receiver<String>,
}

impl<'a> Screen<'a> {
    /// It stands before the program's first instruction, until [`Self::start`]. `input` is all of the program's
    /// standard input, if it was given any.
    pub fn new(subject: Subject<'a>, input: Option<Vec<u8>>, colours: Colours) -> Done<Self> {
        Self::with_schedule(subject, input, colours, Schedule::BySpecializer)
    }

    pub(super) fn with_schedule(
        mut subject: Subject<'a>,
        input: Option<Vec<u8>>,
        colours: Colours,
        schedule: Schedule,
    ) -> Done<Self> {
        let (sender, notes) = mpsc::channel();
        subject.options.streams = Streams::Screen(input.map(Capture::with_input));
        subject.options.notes = Some(Arc::new(move |note| _ = sender.send(note.to_owned())));
        let path = subject.options.arguments.first().map(|name| String::from_utf8_lossy(name).into_owned());
        Ok(Self {
            program: file_name(&path.unwrap_or_default()).to_owned(),
            session: Session::with_schedule(subject, schedule)?,
            colours,
            mode: Mode::Panes,
            prompt: Prompt::default(),
            message: Vec::new(),
            focus: Pane::Source,
            is_zoomed: false,
            tab: Pane::Flights,
            shown: Vec::new(),
            places: Places::default(),
            last_move: None,
            lesson: None,
            displaced_tab: None,
            stalls: Vec::new(),
            notes,
        })
    }

    /// Goes to `main`.
    pub fn start(&mut self) {
        self.run("start");
        self.last_move = None;
    }

    pub fn has_quit(&self) -> bool {
        matches!(self.mode, Mode::Quitting)
    }

    /// Carries out a command, and shows what came of it.
    pub fn run(&mut self, command: &str) {
        let (before, stalled) = (self.session.now(), self.session.traveller.machine.stall_clock());
        let outcome = self.session.execute(command);
        self.message.clear();
        if self.session.now() != before {
            self.last_move = Some(command.to_owned());
            let causes =
                self.session.traveller.machine.stall_clock().by_cause().into_iter().zip(stalled.by_cause());
            let stalls = causes.map(|((cause, after), (_, before))| (cause, after.saturating_sub(before)));
            self.stalls = stalls.filter(|&(_, cycles)| cycles > 0).collect();
            self.follow();
        }
        match outcome {
            Ok(reply) => self.show_reply(command, reply),
            Err(Trouble::Refused(reason)) => self.complain(&reason),
            Err(Trouble::Interrupted) => {
                let cycle = with_commas(self.session.cycle());
                self.message.push(line(format!("interrupted; this is cycle {cycle}"), look::NEXT));
            }
        }
        let notes = self.notes.try_iter().map(|note| line(format!("note: {note}"), look::NEXT));
        self.message.extend(notes);
        if self.message.len() > MOST_MESSAGE_LINES {
            let lines = std::mem::take(&mut self.message);
            self.read(command, lines);
        }
    }

    pub(super) fn complain(&mut self, reason: &str) {
        self.message = vec![line(format!("error: {reason}"), look::ERROR)];
    }

    pub(super) fn read(&mut self, title: &str, lines: Vec<Line<'static>>) {
        self.mode = Mode::Reading(Overlay { title: title.to_owned(), lines, scroll: Scroll::default() });
    }

    /// Brings a pane into sight, and gives it the arrows.
    pub fn turn_to(&mut self, pane: Pane) {
        self.focus = pane;
        if Pane::TABS.contains(&pane) && !self.shown.contains(&pane) {
            self.tab = pane;
        }
    }

    /// Brings a tab into sight.
    fn bring_up(&mut self, pane: Pane) {
        if self.focus == self.tab {
            self.focus = pane;
        }
        self.tab = pane;
    }

    pub(super) fn show_memory(&mut self, address: u64) {
        self.places.address = Some(address);
        self.places[Pane::Memory].moved = 0;
        self.bring_up(Pane::Memory);
    }

    fn show_reply(&mut self, command: &str, Reply { mut lines, has_moved, wish }: Reply) {
        if has_moved {
            self.places.go_home();
            // After a move the panes matter most, and the middle of a fault's story is its callers.
            if lines.len() > MOST_MESSAGE_LINES {
                let middle = MOST_MESSAGE_LINES - 2..lines.len() - 1;
                lines.splice(middle, ["  press 2 for the calls that led here".to_owned()]);
            }
        }
        match wish {
            Some(Wish::Quit) => self.mode = Mode::Quitting,
            Some(Wish::ShowMemory(address)) => self.show_memory(address),
            Some(Wish::ShowSource(file, number)) => {
                lines = vec![format!("{command}: Esc goes back to the current line")];
                self.places.listed = Some((file.into(), number));
                self.places[Pane::Source].moved = 0;
                self.turn_to(Pane::Source);
            }
            None => {}
        }
        let is_fault =
            has_moved && matches!(self.session.ending(), Some(Ending::Fault(_) | Ending::Abort(_)));
        let style = |index| if is_fault && index == 0 { look::ERROR } else { look::PLAIN };
        self.message.extend(lines.iter().enumerate().map(|(index, text)| line(text, style(index))));
    }

    /// After a move to another moment.
    fn follow(&mut self) {
        self.places.go_home();
        if matches!(self.session.ending(), Some(Ending::Exit(_))) && !self.session.output(1).is_empty() {
            self.bring_up(Pane::Output);
        }
        if let Some(old) = self.lesson {
            let new = Lesson::at(self.session.now(), self.last_move.as_deref());
            if new.title != old.title {
                // A tab that the user chose during the old lesson stays.
                let own = self.displaced_tab.take().filter(|_| old.tab == Some(self.tab)).unwrap_or(self.tab);
                self.displaced_tab = new.tab.map(|_| own);
                self.bring_up(new.tab.unwrap_or(own));
            }
            self.lesson = Some(new);
        }
    }
}
