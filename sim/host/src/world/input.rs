//! This process's standard input, read so that an interrupt ends the wait.
//!
//! No portable call waits for input with a time limit, so a thread does the waiting. It only fills the standard
//! library's buffer, and so input that comes after an interrupt is still there for the next reader.

use std::io::{self, BufRead, Read};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread;
use std::time::Duration;

/// The time between two looks at the flag.
const PATIENCE: Duration = Duration::from_millis(50);

/// It fails once the flag is set.
pub(super) struct Input {
    interrupt: Option<Arc<AtomicBool>>,
    waiter: Option<Waiter>,
    /// How many bytes are known to be in the buffer.
    ready: usize,
}

/// Its thread ends when it is dropped, or at the end of the wait that is under way then.
struct Waiter {
    asks: Sender<()>,
    answers: Receiver<io::Result<usize>>,
}

impl Waiter {
    fn start() -> Option<Self> {
        let ((asks, asked), (answer, answers)) = (mpsc::channel(), mpsc::channel());
        let fill = || io::stdin().lock().fill_buf().map(<[u8]>::len);
        let work = move || asked.into_iter().try_for_each(|()| answer.send(fill()));
        thread::Builder::new().name("input".into()).spawn(work).ok().map(|_| Self { asks, answers })
    }

    /// How many bytes there are to read: 0 at the end of the input, and `None` after an interrupt.
    fn wait(&self, interrupt: &AtomicBool) -> Option<io::Result<usize>> {
        self.asks.send(()).ok()?;
        loop {
            match self.answers.recv_timeout(PATIENCE) {
                Err(RecvTimeoutError::Timeout) if !interrupt.load(Ordering::Relaxed) => {}
                answer => return answer.ok(),
            }
        }
    }
}

impl Input {
    pub fn new(interrupt: Option<Arc<AtomicBool>>) -> Self {
        Self { interrupt, waiter: None, ready: 0 }
    }
}

impl Read for Input {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if let (0, Some(interrupt)) = (self.ready, &self.interrupt)
            && let Some(waiter) = self.waiter.take().or_else(Waiter::start)
        {
            let ready = waiter.wait(interrupt).ok_or_else(|| io::Error::other("interrupted"))?;
            (self.waiter, self.ready) = (Some(waiter), ready?);
            if self.ready == 0 {
                return Ok(0);
            }
        }
        let length = io::stdin().read(buffer)?;
        self.ready = self.ready.saturating_sub(length);
        Ok(length)
    }
}
