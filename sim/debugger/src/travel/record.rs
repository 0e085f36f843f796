//! The record of a run's outcalls, within a budget of memory.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use millsim_host::world::{Answer, Errno, Recorder, Request, System, Tape, World};
use millsim_host::{Host, Options};

/// Twice the most standard input that the screen takes. With the snapshots, it leaves a program half of 2 GB.
pub const MOST_BYTES: usize = 512 << 20;
/// What an outcall takes beside its data, with the room that a growing list keeps spare.
const OUTCALL_BYTES: usize = 256;

#[derive(Clone, Default)]
pub struct Record {
    pub tape: Tape,
    is_overrun: Arc<AtomicBool>,
}

/// Records until the budget is spent. The next outcall does not reach the system, and interrupts the machine.
struct Meter {
    recorder: Recorder<System>,
    record: Record,
    outcalls: usize,
    bytes: usize,
}

impl Record {
    /// A host whose outcalls go on this record.
    pub fn host(&self, system: System, mut options: Options) -> Host {
        let recorder = Recorder::new(system, self.tape.clone());
        options.interrupt = Some(Arc::clone(&self.is_overrun));
        Host::with_world(options, Box::new(Meter { recorder, record: self.clone(), outcalls: 0, bytes: 0 }))
    }

    /// Whether the program has made an outcall that found no room, since it last went back.
    pub fn is_overrun(&self) -> bool {
        self.is_overrun.load(Ordering::Relaxed)
    }

    pub fn seek(&self, position: usize) {
        self.tape.seek(position);
        self.is_overrun.store(false, Ordering::Relaxed);
    }
}

fn data_bytes(request: &Request) -> usize {
    match request {
        Request::Write { bytes, .. } => bytes.len(),
        Request::Open { path, .. }
        | Request::Stat(path)
        | Request::Unlink(path)
        | Request::Mkdir(path)
        | Request::Rmdir(path) => path.len(),
        Request::Rename { from, to } => from.len() + to.len(),
        _ => 0,
    }
}

impl World for Meter {
    fn serve(&mut self, request: &Request) -> Result<Answer, Errno> {
        if self.record.tape.position() < self.outcalls {
            return self.recorder.serve(request);
        }
        self.bytes = self.bytes.saturating_add(OUTCALL_BYTES + data_bytes(request));
        if self.bytes > MOST_BYTES {
            self.record.is_overrun.store(true, Ordering::Relaxed);
            return Err(Errno::ENOSPC);
        }
        self.outcalls += 1;
        self.recorder.serve(request).inspect(|answer| self.bytes += answer.data.len())
    }
}
