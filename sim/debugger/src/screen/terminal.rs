//! The real terminal: taking it, giving it back on every way out, and its keys.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::io::{self, BufWriter, IsTerminal, Stdout};
use std::ops::ControlFlow;
use std::rc::Rc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use crossterm::event::{self, Event, KeyCode, KeyEvent, KeyEventKind, KeyModifiers};
use crossterm::terminal::{self, Clear, ClearType, EnterAlternateScreen, LeaveAlternateScreen};
use crossterm::{cursor, execute, style};
use millsim_host::with_commas;
use ratatui::Terminal;
use ratatui::backend::CrosstermBackend;
use ratatui::buffer::Buffer;
use ratatui::text::Line;

use super::canvas::{Shift, fit, paint, span};
use super::layout::take_bottom;
use super::{Screen, look};
use crate::{Done, Trouble, refuse};

/// A move shows its progress once it has lasted this long, and then at these intervals.
const LONG_MOVE: Duration = Duration::from_millis(150);
const PROGRESS_INTERVAL: Duration = Duration::from_millis(50);
/// A held key repeats about this often, so slower work would fall ever further behind it.
const KEY_REPEAT: Duration = Duration::from_millis(25);
const MOST_WAITING_REPEATS: usize = 2;
/// A frame goes out in one write, so that a signal cannot cut an escape sequence in two.
const FRAME_BYTES: usize = 1 << 20;

static IS_TAKEN: AtomicBool = AtomicBool::new(false);

pub fn require_terminal() -> Result<(), Trouble> {
    let lack = if !io::stdout().is_terminal() {
        "the standard output is not one"
    } else if std::env::var_os("TERM").is_some_and(|name| name == "dumb") {
        "TERM is `dumb`"
    } else {
        return Ok(());
    };
    refuse(format!("`debug` needs a terminal, and {lack}; `--script FILE` runs commands without one"))
}

type Output = Terminal<CrosstermBackend<BufWriter<Stdout>>>;

/// Gives a blank screen.
fn take() -> io::Result<Output> {
    let mut output = io::stdout().lock();
    terminal::enable_raw_mode()?;
    if !IS_TAKEN.swap(true, Ordering::SeqCst) {
        execute!(output, EnterAlternateScreen)?;
    }
    execute!(output, Clear(ClearType::All))?;
    Terminal::new(CrosstermBackend::new(BufWriter::with_capacity(FRAME_BYTES, io::stdout())))
}

/// Errors are ignored, because the terminal may be gone.
fn give_back() {
    let mut output = io::stdout().lock();
    if IS_TAKEN.swap(false, Ordering::SeqCst) {
        _ = execute!(
            output,
            style::SetAttribute(style::Attribute::Reset),
            LeaveAlternateScreen,
            cursor::Show
        );
        _ = terminal::disable_raw_mode();
    }
}

/// Panics and signals give the terminal back, and then take their usual course.
fn guard_exits() -> io::Result<()> {
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        give_back();
        report(panic);
    }));
    // A thread of its own hears a signal even while the program waits for a file.
    #[cfg(unix)]
    {
        use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
        let mut signals = signal_hook::iterator::Signals::new([SIGHUP, SIGINT, SIGQUIT, SIGTERM])?;
        std::thread::Builder::new().spawn(move || {
            for signal in signals.forever() {
                let _no_more_frames = io::stdout().lock();
                give_back();
                _ = signal_hook::low_level::emulate_default_handler(signal);
            }
        })?;
    }
    Ok(())
}

fn is_control(key: KeyEvent, letter: char) -> bool {
    key.code == KeyCode::Char(letter) && key.modifiers == KeyModifiers::CONTROL
}

struct Console {
    output: Output,
    /// What progress is drawn over, since the session is busy then.
    last_frame: Buffer,
    waiting: VecDeque<KeyEvent>,
    next_progress: Instant,
}

impl Console {
    fn draw(&mut self, screen: &mut Screen) -> io::Result<()> {
        self.last_frame = self.output.draw(|frame| screen.draw(frame))?.buffer.clone();
        self.next_progress = Instant::now() + LONG_MOVE;
        Ok(())
    }

    fn read_event(&mut self) -> io::Result<()> {
        if let Event::Key(key) = event::read()?
            && key.kind != KeyEventKind::Release
        {
            self.waiting.push_back(key);
        }
        Ok(())
    }

    fn read_waiting_events(&mut self) -> io::Result<()> {
        while event::poll(Duration::ZERO)? {
            self.read_event()?;
        }
        Ok(())
    }

    fn progress(&mut self, cycle: u64) -> io::Result<ControlFlow<()>> {
        if Instant::now() < self.next_progress {
            return Ok(ControlFlow::Continue(()));
        }
        self.read_waiting_events()?;
        if let Some(stop) =
            self.waiting.iter().position(|&key| key.code == KeyCode::Esc || is_control(key, 'c'))
        {
            self.waiting.drain(..=stop);
            return Ok(ControlFlow::Break(()));
        }
        self.output.draw(|frame| {
            let (mut area, buffer) = (frame.area(), frame.buffer_mut());
            for position in area.intersection(self.last_frame.area).positions() {
                buffer[position] = self.last_frame[position].clone();
            }
            let row = take_bottom(&mut area, 1);
            row.positions().for_each(|position| buffer[position].reset());
            let text = span(format!(" running: cycle {}    Esc stops", with_commas(cycle)), look::STRONG);
            paint(
                buffer,
                row,
                &Line::from(fit(vec![text], row.width.into())).style(look::CURSOR),
                Shift::default(),
            );
        })?;
        self.next_progress = Instant::now() + PROGRESS_INTERVAL;
        Ok(ControlFlow::Continue(()))
    }

    /// Raw mode makes Ctrl-Z a key like any other.
    fn suspend(&mut self) -> io::Result<()> {
        #[cfg(unix)]
        {
            give_back();
            signal_hook::low_level::raise(signal_hook::consts::SIGTSTP)?;
        }
        self.output = take()?;
        Ok(())
    }

    fn drop_repeats(&mut self, key: KeyEvent) -> io::Result<()> {
        self.read_waiting_events()?;
        let repeats = self.waiting.iter().take_while(|&&waiting| waiting == key).count();
        self.waiting.drain(..repeats.saturating_sub(MOST_WAITING_REPEATS));
        Ok(())
    }
}

fn converse(screen: &mut Screen) -> io::Result<()> {
    guard_exits()?;
    let console = Rc::new(RefCell::new(Console {
        output: take()?,
        last_frame: Buffer::default(),
        waiting: VecDeque::new(),
        next_progress: Instant::now() + LONG_MOVE,
    }));
    let shared = Rc::clone(&console);
    screen
        .session
        .on_progress(move |cycle| shared.borrow_mut().progress(cycle).unwrap_or(ControlFlow::Break(())));
    screen.start();
    while !screen.has_quit() {
        let mut held = console.borrow_mut();
        held.draw(screen)?;
        if held.waiting.is_empty() {
            held.read_event()?;
        }
        match held.waiting.pop_front() {
            None => {}
            Some(key) if is_control(key, 'l') => held.output = take()?,
            Some(key) if is_control(key, 'z') => held.suspend()?,
            Some(key) => {
                let began = Instant::now();
                held.next_progress = began + LONG_MOVE;
                drop(held);
                screen.press(key);
                if began.elapsed() > KEY_REPEAT {
                    console.borrow_mut().drop_repeats(key)?;
                }
            }
        }
    }
    Ok(())
}

pub fn show(mut screen: Screen) -> Done {
    let outcome = converse(&mut screen);
    give_back();
    outcome.or_else(|error| refuse(format!("cannot use the terminal: {error}; `--script FILE` needs none")))
}
