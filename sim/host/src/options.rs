//! What a run is given.

use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// The default for [`Options::memory_limit`].
pub const MEMORY_LIMIT: u64 = 1 << 30;

/// Takes remarks that are for the user and not the program, such as why an open was refused.
pub type NoteSink = Arc<dyn Fn(&str) + Send + Sync>;

#[derive(Clone)]
pub struct Options {
    /// `argv`, the program's name first.
    pub arguments: Vec<Vec<u8>>,
    /// Each is `NAME=value`.
    pub environment: Vec<Vec<u8>>,
    /// Where relative paths start. The program may use the files below it.
    pub current_directory: Option<PathBuf>,
    /// Other directories whose files the program may use.
    pub directories: Vec<PathBuf>,
    pub clock_hz: u64,
    /// The most bytes in the constants and in all turfs' data and heaps together. One heap stays under 4 GiB.
    pub memory_limit: u64,
    pub streams: Streams,
    pub notes: Option<NoteSink>,
    /// A run ends soon after this is set, even while it waits for standard input. It is for the caller to clear.
    pub interrupt: Option<Arc<AtomicBool>>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            arguments: Vec::new(),
            environment: Vec::new(),
            current_directory: None,
            directories: Vec::new(),
            clock_hz: 1_000_000_000,
            memory_limit: MEMORY_LIMIT,
            streams: Streams::Captured(Capture::default()),
            notes: None,
            interrupt: None,
        }
    }
}

/// The program's standard input, output and error.
#[derive(Clone, Debug)]
pub enum Streams {
    Process,
    Captured(Capture),
    /// For a debugger that has the terminal, and shows the output from its tape. The program takes its output to be a
    /// terminal, and reads what the capture holds. With none, it meets the end of its input, and a note says why.
    Screen(Option<Capture>),
}

/// Standard streams in memory. Clones share them, so keep one to read what the program wrote.
#[derive(Clone, Debug, Default)]
pub struct Capture(Arc<Mutex<Buffers>>);

#[derive(Debug, Default)]
pub(crate) struct Buffers {
    pub input: VecDeque<u8>,
    pub output: Vec<u8>,
    pub error: Vec<u8>,
}

impl Capture {
    pub fn with_input(input: impl Into<Vec<u8>>) -> Self {
        Self(Arc::new(Mutex::new(Buffers { input: input.into().into(), ..Buffers::default() })))
    }

    pub fn output(&self) -> Vec<u8> {
        self.buffers().output.clone()
    }

    pub fn error(&self) -> Vec<u8> {
        self.buffers().error.clone()
    }

    /// Like [`Self::output`], and forgets it.
    pub fn take_output(&self) -> Vec<u8> {
        std::mem::take(&mut self.buffers().output)
    }

    pub fn take_error(&self) -> Vec<u8> {
        std::mem::take(&mut self.buffers().error)
    }

    pub(crate) fn buffers(&self) -> MutexGuard<'_, Buffers> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
