//! The screen, drawn into memory. `MILLSIM_BLESS=1` rewrites the screens in `expected`, and the README's picture.

mod commands;
mod keys;
mod panes;
mod picture;
mod tour;
mod whole;

use std::path::Path;
use std::{env, fs};

use crossterm::event::{KeyCode, KeyEvent};
use millsim_debugger::screen::{Colours, Screen};
use millsim_debugger::{Sources, Subject};
use millsim_host::Options;
use millsim_machine::Engine;
use millsim_members::{Image, Member, conasm, encoding};
use ratatui::Terminal;
use ratatui::backend::TestBackend;
use ratatui::buffer::Buffer;

/// A conAsm program on Silver. Every source file of it has the one text, but the C library's are missing.
struct Program {
    member: Member,
    image: Image,
    source: &'static str,
}

impl Program {
    fn new(text: &'static str) -> Self {
        let member = Member::builtin("silver").unwrap();
        let program = conasm::assemble(text, "test.con", &member).unwrap_or_else(|error| panic!("{error}"));
        Self { image: encoding::link(&program, &member).unwrap(), member, source: text }
    }

    fn copy() -> Self {
        Self { source: include_str!("copy.c"), ..Self::new(include_str!("copy.con")) }
    }

    fn screen(&self, colours: Colours) -> Screen<'_> {
        self.screen_with_input(None, colours)
    }

    fn screen_with_input(&self, input: Option<&str>, colours: Colours) -> Screen<'_> {
        let source = self.source;
        let subject = Subject {
            image: &self.image,
            member: &self.member,
            options: Options { arguments: vec![b"copy.con".into()], ..Options::default() },
            engine: Engine::Step,
            sources: Sources::new(move |file| (!file.starts_with("libc/")).then(|| source.into())),
        };
        Screen::new(subject, input.map(Vec::from), colours).unwrap()
    }

    fn open(&self, width: u16, height: u16) -> User<'_> {
        User::new(self.screen(Colours::Used), width, height)
    }
}

/// The keys that take `copy` to its last turn, where a vector with None lanes is about to be stored.
const TO_LAST_STORE: &str = ":break copy:loop+1\n:continue 3\nppp";

/// Presses keys, and sees the screen after each.
struct User<'a> {
    screen: Screen<'a>,
    terminal: Terminal<TestBackend>,
}

impl<'a> User<'a> {
    fn new(mut screen: Screen<'a>, width: u16, height: u16) -> Self {
        screen.start();
        let mut user = Self { screen, terminal: Terminal::new(TestBackend::new(width, height)).unwrap() };
        user.draw();
        user
    }

    fn draw(&mut self) {
        self.terminal.draw(|frame| self.screen.draw(frame)).unwrap();
    }

    fn resize(&mut self, width: u16, height: u16) -> &mut Self {
        self.terminal.backend_mut().resize(width, height);
        self.draw();
        self
    }

    fn press(&mut self, key: impl Into<KeyEvent>) -> &mut Self {
        self.screen.press(key.into());
        self.draw();
        self
    }

    /// Arrows stand for their keys, `⎋` for Esc, and `⌫` for Backspace.
    fn types(&mut self, keys: &str) -> &mut Self {
        for key in keys.chars() {
            self.press(match key {
                '\n' => KeyCode::Enter,
                '\t' => KeyCode::Tab,
                '⎋' => KeyCode::Esc,
                '⌫' => KeyCode::Backspace,
                '↑' => KeyCode::Up,
                '↓' => KeyCode::Down,
                '←' => KeyCode::Left,
                '→' => KeyCode::Right,
                _ => KeyCode::Char(key),
            });
        }
        self
    }

    fn buffer(&self) -> &Buffer {
        self.terminal.backend().buffer()
    }

    fn text(&self) -> String {
        let rows = self.buffer().content.chunks(self.buffer().area.width.into());
        rows.map(|row| row.iter().map(|cell| cell.symbol()).collect::<String>().trim_end().to_owned() + "\n")
            .collect()
    }

    #[track_caller]
    fn sees(&mut self, wanted: &str) -> &mut Self {
        assert!(self.text().contains(wanted), "`{wanted}` is not on the screen:\n{}", self.text());
        self
    }

    #[track_caller]
    fn misses(&mut self, unwanted: &str) -> &mut Self {
        assert!(!self.text().contains(unwanted), "`{unwanted}` is on the screen:\n{}", self.text());
        self
    }

    #[track_caller]
    fn matches(&mut self, name: &str) -> &mut Self {
        expect_screens(name, &self.text());
        self
    }
}

#[track_caller]
fn expect_screens(name: &str, found: &str) {
    expect_file(&format!("tests/screen/expected/{name}.txt"), found);
}

#[track_caller]
fn expect_file(name: &str, found: &str) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(name);
    if env::var_os("MILLSIM_BLESS").is_some() {
        return fs::write(path, found).unwrap();
    }
    let expected = fs::read_to_string(path).unwrap_or_default();
    assert!(expected == found, "{name} differs from this; MILLSIM_BLESS=1 rewrites it:\n{found}");
}
