//! What each key does.

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use super::help::{self, MOVES, MoveKey};
use super::panes::{Pane, Scene, belt, code, source};
use super::prompt::Edit;
use super::scroll::Scroll;
use super::state::{Mode, Screen};

const SIDEWAYS_COLUMNS: usize = 8;
/// More rows than a pane has, and few enough to add to.
const FAR: isize = isize::MAX / 4;

/// How many rows down a key scrolls.
fn rows(code: KeyCode, scroll: &Scroll) -> Option<isize> {
    let page = scroll.page.saturating_sub(1).max(1) as isize;
    Some(match code {
        KeyCode::Up | KeyCode::Char('k') => -1,
        KeyCode::Down | KeyCode::Char('j') => 1,
        KeyCode::PageUp => -page,
        KeyCode::PageDown | KeyCode::Char(' ') => page,
        KeyCode::Home => -FAR,
        KeyCode::End => FAR,
        _ => return None,
    })
}

impl Screen<'_> {
    pub fn press(&mut self, key: KeyEvent) {
        let is_control = key.modifiers.contains(KeyModifiers::CONTROL);
        match &mut self.mode {
            Mode::Typing => match self.prompt.press(key) {
                Edit::GoesOn => {}
                Edit::Cancelled => self.mode = Mode::Panes,
                Edit::Entered(line) => {
                    self.mode = Mode::Panes;
                    if line.is_empty() { self.repeat() } else { self.run(&line) }
                }
            },
            Mode::Reading(overlay) => match (key.code, rows(key.code, &overlay.scroll)) {
                (_, Some(rows)) => overlay.scroll.moved = overlay.scroll.moved.saturating_add(rows),
                (KeyCode::Char(':'), _) => self.mode = Mode::Typing,
                (KeyCode::Esc | KeyCode::Enter | KeyCode::Char('q' | '?'), _) => self.mode = Mode::Panes,
                (KeyCode::Char('c'), _) if is_control => self.mode = Mode::Panes,
                _ => {}
            },
            Mode::Panes if is_control => match key.code {
                KeyCode::Char('c') => self.message = vec!["nothing is running; q quits".into()],
                KeyCode::Char('d') => self.mode = Mode::Quitting,
                _ => {}
            },
            Mode::Panes => self.press_in_panes(key.code),
            Mode::Quitting => {}
        }
    }

    fn press_in_panes(&mut self, code: KeyCode) {
        let scroll = &mut self.places[self.focus];
        if let Some(rows) = rows(code, scroll) {
            return self.scroll(rows);
        }
        match code {
            KeyCode::Left => scroll.sideways = scroll.sideways.saturating_sub(SIDEWAYS_COLUMNS),
            KeyCode::Right => scroll.sideways += SIDEWAYS_COLUMNS,
            KeyCode::Tab => self.pass_focus(1),
            KeyCode::BackTab => self.pass_focus(-1),
            KeyCode::Enter => self.repeat(),
            KeyCode::Esc => {
                self.places.go_home();
                self.places[Pane::Memory].moved = 0;
                self.places[self.focus].sideways = 0;
                self.message.clear();
                self.is_zoomed = false;
            }
            KeyCode::Char(':') => self.mode = Mode::Typing,
            KeyCode::Char('?') | KeyCode::F(1) => self.read("Help", help::lines()),
            KeyCode::Char('q') => self.mode = Mode::Quitting,
            KeyCode::Char('v') => self.session.format = self.session.format.next(),
            KeyCode::Char('z') => self.is_zoomed = !self.is_zoomed,
            KeyCode::Char('b') => self.toggle_breakpoint(),
            KeyCode::Char('m') => self.run_on_operand("made"),
            KeyCode::Char('w') => self.go_to_birth(),
            KeyCode::Char('x') => self.follow_pointer(),
            KeyCode::Char(digit @ '1'..='9') => {
                if let Some(&pane) = Pane::TABS.get(digit as usize - '1' as usize) {
                    self.turn_to(pane);
                }
            }
            KeyCode::Char(letter) => {
                if let Some(MoveKey { command, .. }) =
                    MOVES.iter().find(|it| it.key == letter.to_ascii_lowercase())
                {
                    self.run(&format!("{}{command}", if letter.is_uppercase() { "reverse-" } else { "" }));
                }
            }
            _ => {}
        }
    }

    fn repeat(&mut self) {
        if let Some(command) = self.last_move.clone() {
            self.run(&command);
        }
    }

    fn scroll(&mut self, rows: isize) {
        let scroll = &mut self.places[self.focus];
        match self.focus {
            Pane::Stack => {
                let (now, _) = self.session.selected();
                let wanted = now.saturating_add_signed(rows);
                let chosen = self.session.activations().take(wanted.saturating_add(1)).count() - 1;
                if chosen != now {
                    self.run(&format!("frame {chosen}"));
                }
            }
            // Memory has no ends worth going to.
            Pane::Memory if rows.abs() == FAR => scroll.moved = 0,
            _ => scroll.moved = scroll.moved.saturating_add(rows),
        }
    }

    fn pass_focus(&mut self, places: isize) {
        let panes = if self.is_zoomed || self.shown.len() < 2 { Pane::ALL } else { &self.shown };
        let now = panes.iter().position(|&pane| pane == self.focus).unwrap_or(0);
        self.turn_to(panes[(now as isize + places).rem_euclid(panes.len() as isize) as usize]);
    }

    fn toggle_breakpoint(&mut self) {
        let scene = Scene::new(&self.session, self.focus);
        let in_source =
            source::breakpoint_place(&scene, &mut self.places).filter(|_| self.focus != Pane::Code);
        let (place, numbers) = in_source.unwrap_or_else(|| code::breakpoint_place(&scene, &mut self.places));
        if numbers.is_empty() {
            return self.run(&format!("break {place}"));
        }
        let numbers = numbers.iter().map(u32::to_string).collect::<Vec<_>>().join(" ");
        self.run(&format!("delete {numbers}"));
        self.message.push(format!("deleted breakpoint {numbers}").into());
    }

    fn chosen_operand(&mut self) -> Option<(usize, millsim_members::Operand)> {
        let chosen = belt::chosen(&Scene::new(&self.session, self.focus), &mut self.places);
        if chosen.is_none() {
            self.complain("the belt is empty");
        }
        chosen
    }

    fn run_on_operand(&mut self, command: &str) {
        if let Some((position, _)) = self.chosen_operand() {
            self.run(&format!("{command} b{position}"));
        }
    }

    /// Until the user chooses an operand, the session knows best which NaR is meant.
    fn go_to_birth(&mut self) {
        if self.places[Pane::Belt].moved == 0 { self.run("born") } else { self.run_on_operand("born") }
    }

    fn follow_pointer(&mut self) {
        let Some((position, operand)) = self.chosen_operand() else { return };
        if !operand.is_scalar_value() || operand.shape().width() != millsim_members::Width::D {
            return self.complain(&format!(
                "b{position} is not a pointer; choose one on the belt, or use `:x ADDRESS`"
            ));
        }
        self.message.clear();
        self.show_memory(operand.bits() as u64);
    }
}
