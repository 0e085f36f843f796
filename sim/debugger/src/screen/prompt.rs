//! The command line's editor.

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use crate::COMMANDS;

#[derive(Default)]
pub struct Prompt {
    pub before_cursor: String,
    pub after_cursor: String,
    history: Vec<String>,
    /// How far back in the history the line came from, and what had been typed before that.
    recalled: usize,
    draft: String,
}

pub enum Edit {
    GoesOn,
    Cancelled,
    Entered(String),
}

impl Prompt {
    pub fn press(&mut self, key: KeyEvent) -> Edit {
        let Self { before_cursor: before, after_cursor: after, .. } = self;
        let is_control = key.modifiers == KeyModifiers::CONTROL;
        match (key.code, is_control) {
            (KeyCode::Enter, _) | (KeyCode::Char('j'), true) => return Edit::Entered(self.enter()),
            (KeyCode::Esc, _) | (KeyCode::Char('c' | 'g'), true) => {
                self.take();
                return Edit::Cancelled;
            }
            (KeyCode::Backspace, _) if before.is_empty() && after.is_empty() => {
                self.take();
                return Edit::Cancelled;
            }
            (KeyCode::Backspace, _) | (KeyCode::Char('h'), true) => _ = before.pop(),
            (KeyCode::Delete, _) | (KeyCode::Char('d'), true) => _ = pop_front(after),
            (KeyCode::Left, _) | (KeyCode::Char('b'), true) => {
                before.pop().into_iter().for_each(|it| after.insert(0, it))
            }
            (KeyCode::Right, _) | (KeyCode::Char('f'), true) => before.extend(pop_front(after)),
            (KeyCode::Home, _) | (KeyCode::Char('a'), true) => after.insert_str(0, &std::mem::take(before)),
            (KeyCode::End, _) | (KeyCode::Char('e'), true) => before.push_str(&std::mem::take(after)),
            (KeyCode::Char('u'), true) => before.clear(),
            (KeyCode::Char('k'), true) => after.clear(),
            (KeyCode::Char('w'), true) => {
                before.truncate(before.trim_end().rfind(' ').map_or(0, |at| at + 1))
            }
            (KeyCode::Up, _) | (KeyCode::Char('p'), true) => self.recall(self.recalled + 1),
            (KeyCode::Down, _) | (KeyCode::Char('n'), true) => self.recall(self.recalled.saturating_sub(1)),
            (KeyCode::Tab, _) => self.complete(),
            (KeyCode::Char(character), false) => before.push(character),
            _ => {}
        }
        Edit::GoesOn
    }

    fn take(&mut self) -> String {
        self.recalled = 0;
        std::mem::take(&mut self.before_cursor) + &std::mem::take(&mut self.after_cursor)
    }

    fn enter(&mut self) -> String {
        let line = self.take().trim().to_owned();
        if !line.is_empty() && self.history.last() != Some(&line) {
            self.history.push(line.clone());
        }
        line
    }

    fn recall(&mut self, back: usize) {
        if back == self.recalled || back > self.history.len() {
            return;
        }
        let (was_draft, line) = (self.recalled == 0, self.take());
        if was_draft {
            self.draft = line;
        }
        self.before_cursor = self.history.get(self.history.len() - back).unwrap_or(&self.draft).clone();
        self.recalled = back;
    }

    /// Adds what all the commands that begin so have in common.
    fn complete(&mut self) {
        let names = COMMANDS.iter().map(|command| command.names[0]);
        let names: Vec<_> = names.filter(|name| name.starts_with(&self.before_cursor)).collect();
        self.before_cursor = match names[..] {
            [] => return,
            [name] => format!("{name} "),
            [first, ..] => {
                let is_shared = |&length: &usize| names.iter().all(|name| name.starts_with(&first[..length]));
                first[..(0..=first.len()).rfind(is_shared).unwrap_or(0)].to_owned()
            }
        };
    }
}

fn pop_front(text: &mut String) -> Option<char> {
    (!text.is_empty()).then(|| text.remove(0))
}
