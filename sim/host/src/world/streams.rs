//! Standard input, output and error.

use std::io::{self, IsTerminal, Read, Write};

use super::Errno;
use super::waiting::Waiter;
use crate::Streams;

/// The most that a capture holds of one stream. To the program, its disk is then full.
const MOST_CAPTURED: usize = 256 << 20;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Stream {
    Input,
    Output,
    Error,
}

impl Streams {
    pub(super) fn is_terminal(&self, stream: Stream) -> bool {
        match (self, stream) {
            (Self::Captured(_), _) | (Self::Screen(_), Stream::Input) => false,
            (Self::Screen(_), _) => true,
            (Self::Process, Stream::Input) => io::stdin().is_terminal(),
            (Self::Process, Stream::Output) => io::stdout().is_terminal(),
            (Self::Process, Stream::Error) => io::stderr().is_terminal(),
        }
    }

    /// Only a terminal gives short reads. How a pipe's bytes happen to arrive must not change the cycles.
    pub(super) fn read(&self, stream: Stream, bytes: u64, input: &mut Waiter) -> Result<Vec<u8>, Errno> {
        const LONGEST_LINE: u64 = 1 << 16;
        let mut data = Vec::new();
        match self {
            _ if stream != Stream::Input => return Err(Errno::EBADF),
            Self::Captured(capture) | Self::Screen(Some(capture)) => {
                _ = (&mut capture.buffers().input).take(bytes).read_to_end(&mut data)?
            }
            Self::Process if bytes > 0 && self.is_terminal(stream) => {
                data.resize(bytes.min(LONGEST_LINE) as usize, 0);
                let length = input.read(&mut data)?;
                data.truncate(length);
                data.shrink_to_fit();
            }
            Self::Screen(None) => {}
            Self::Process => _ = input.take(bytes).read_to_end(&mut data)?,
        }
        Ok(data)
    }

    pub(super) fn write(&self, stream: Stream, bytes: &[u8], waiter: &mut Waiter) -> Result<(), Errno> {
        match (self, stream) {
            (_, Stream::Input) => return Err(Errno::EBADF),
            (Self::Captured(capture), Stream::Output) => append(&mut capture.buffers().output, bytes)?,
            (Self::Captured(capture), Stream::Error) => append(&mut capture.buffers().error, bytes)?,
            (Self::Screen(_), _) => {}
            // Handing a write to the waiter takes many times as long as a short one does.
            (Self::Process, Stream::Output) if output_has_room(bytes.len()) => write_output(bytes)?,
            (Self::Process, Stream::Output) => {
                let bytes = bytes.to_vec();
                waiter.wait_for(move || write_output(&bytes))?;
            }
            // The summary goes here too, so nothing would be gained by ending this wait.
            (Self::Process, Stream::Error) => io::stderr().write_all(bytes)?,
        }
        Ok(())
    }
}

fn write_output(bytes: &[u8]) -> io::Result<()> {
    let mut output = io::stdout().lock();
    output.write_all(bytes).and_then(|()| output.flush())
}

/// Whether standard output is known to take so many bytes without a wait.
#[cfg(unix)]
fn output_has_room(bytes: usize) -> bool {
    use rustix::event::{PollFd, PollFlags, Timespec, poll};
    /// The least `PIPE_BUF` that POSIX allows. A pipe that is ready has room for that much.
    const SURE_ROOM: usize = 512;
    let output = io::stdout();
    let mut asked = [PollFd::new(&output, PollFlags::OUT)];
    bytes <= SURE_ROOM
        && poll(&mut asked, Some(&Timespec::default())).is_ok()
        && asked[0].revents().contains(PollFlags::OUT)
}

#[cfg(not(unix))]
fn output_has_room(_bytes: usize) -> bool {
    false
}

fn append(captured: &mut Vec<u8>, bytes: &[u8]) -> Result<(), Errno> {
    let length = captured.len() + bytes.len();
    // Its own doubling could overshoot the limit.
    if length > MOST_CAPTURED
        || captured.try_reserve_exact(length.next_power_of_two() - captured.len()).is_err()
    {
        return Err(Errno::ENOSPC);
    }
    captured.extend(bytes);
    Ok(())
}
