//! Calls that may wait for another process, made so that an interrupt ends the wait.
//!
//! No portable call reads, writes or opens with a time limit, so a thread does the waiting. For standard input it
//! only fills the standard library's buffer, and so input that comes after an interrupt is still there for the next
//! reader.

use std::io::{self, BufRead, Read};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread;
use std::time::Duration;

/// The time between two looks at the flag.
const PATIENCE: Duration = Duration::from_millis(50);

type Job = Box<dyn FnOnce() + Send>;

/// As a reader, it is this process's standard input.
pub(super) struct Waiter {
    interrupt: Option<Arc<AtomicBool>>,
    /// Its thread ends when this is dropped, or at the end of the call that is under way then.
    jobs: Option<Sender<Job>>,
    /// How many bytes are known to be in standard input's buffer.
    ready: usize,
}

fn start_thread() -> Option<Sender<Job>> {
    let (jobs, waiting) = mpsc::channel::<Job>();
    let work = move || waiting.into_iter().for_each(|job| job());
    thread::Builder::new().name("waiter".into()).spawn(work).ok().map(|_| jobs)
}

impl Waiter {
    pub fn new(interrupt: Option<Arc<AtomicBool>>) -> Self {
        Self { interrupt, jobs: None, ready: 0 }
    }

    /// Fails if the flag is set while the call waits.
    pub fn wait_for<T: Send + 'static>(
        &mut self,
        call: impl FnOnce() -> io::Result<T> + Send + 'static,
    ) -> io::Result<T> {
        let Some(interrupt) = &self.interrupt else { return call() };
        let Some(jobs) = self.jobs.take().or_else(start_thread) else { return call() };
        let (answer, answers) = mpsc::channel();
        _ = jobs.send(Box::new(move || _ = answer.send(call())));
        loop {
            match answers.recv_timeout(PATIENCE) {
                Ok(result) => {
                    self.jobs = Some(jobs);
                    return result;
                }
                Err(RecvTimeoutError::Timeout) if !interrupt.load(Ordering::Relaxed) => {}
                Err(_) => return Err(io::Error::other("interrupted")),
            }
        }
    }
}

impl Read for Waiter {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.ready == 0 && self.interrupt.is_some() {
            self.ready = self.wait_for(|| io::stdin().lock().fill_buf().map(<[u8]>::len))?;
            if self.ready == 0 {
                return Ok(0);
            }
        }
        let length = io::stdin().read(buffer)?;
        self.ready = self.ready.saturating_sub(length);
        Ok(length)
    }
}
