//! Recording the world's answers, so that a run can be repeated without touching the world again.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::{Answer, Descriptor, Errno, Request, World};

/// The outcalls of a run so far, and a position among them. Clones share both.
#[derive(Clone, Default)]
pub struct Tape(Arc<Mutex<Reel>>);

#[derive(Default)]
struct Reel {
    entries: Vec<(Request, Result<Answer, Errno>)>,
    position: usize,
    diverged: bool,
}

impl Tape {
    /// How many requests have been answered.
    pub fn position(&self) -> usize {
        self.reel().position
    }

    /// Goes to a position that the run has been at.
    pub fn seek(&self, position: usize) {
        let mut reel = self.reel();
        reel.position = position.min(reel.entries.len());
        reel.diverged = false;
    }

    /// Whether a replay has asked for something other than what was recorded. It got `EIO`.
    pub fn diverged(&self) -> bool {
        self.reel().diverged
    }

    /// The last `most` bytes that went to standard output and error, up to the present position.
    pub fn output(&self, most: usize) -> Vec<u8> {
        let reel = self.reel();
        let writes = reel.entries[..reel.position].iter().rev().filter_map(|entry| match entry {
            (Request::Write { file: Descriptor(1 | 2), bytes }, Ok(_)) => Some(bytes),
            _ => None,
        });
        let mut output: Vec<u8> = writes.flat_map(|bytes| bytes.iter().rev().copied()).take(most).collect();
        output.reverse();
        output
    }

    fn reel(&self) -> MutexGuard<'_, Reel> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Answers from its tape while that lasts, and then from the world, which it records.
pub struct Recorder<W> {
    world: W,
    tape: Tape,
}

impl<W> Recorder<W> {
    pub fn new(world: W, tape: Tape) -> Self {
        Self { world, tape }
    }
}

impl<W: World> World for Recorder<W> {
    fn serve(&mut self, request: &Request) -> Result<Answer, Errno> {
        let reel = &mut *self.tape.reel();
        if reel.position == reel.entries.len() {
            reel.entries.push((request.clone(), self.world.serve(request)));
        }
        let (recorded, answer) = &reel.entries[reel.position];
        if recorded != request {
            reel.diverged = true;
            return Err(Errno::EIO);
        }
        reel.position += 1;
        answer.clone()
    }
}
