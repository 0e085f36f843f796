//! The services of `outcall`. Buffers and paths are checked against the calling turf's rights here, so the
//! [`World`](crate::world::World) sees only plain bytes.

use std::ops::Range;

use millsim_members::bundle::Rights;
use millsim_members::{Operand, Service};

use crate::world::{Descriptor, Errno, Request, STATUS_BYTES};
use crate::{Cause, Host, Stop};

/// With its NUL, as on Linux.
const LONGEST_PATH: u64 = 4096;
/// A read or a write goes to the world in pieces of this size, so that a large buffer is never held twice.
const PIECE: u64 = 1 << 20;
/// What a shell reports of a program that `SIGPIPE` has ended.
const CLOSED_PIPE_STATUS: i32 = 141;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reply {
    /// The one result, of shape `d`.
    pub result: Operand,
    /// The memory that the service wrote, which may be empty.
    pub written: Range<u64>,
}

impl Host {
    /// Serves an outcall that is made `cycle` cycles into the run.
    pub fn outcall(&mut self, service: Service, arguments: &[Operand], cycle: u64) -> Result<Reply, Stop> {
        if arguments.len() != service.arguments() || arguments.iter().any(|word| !word.shape().is_scalar()) {
            let wanted = service.arguments();
            let what = format!("gave the outcall `{service}` {arguments:?} (it takes {wanted} scalars)");
            return Err(Cause::new(what).into());
        }
        let mut words = [0; 3];
        for (word, argument) in words.iter_mut().zip(arguments) {
            let refuse = |nar| Cause::nar(&format!("gave the outcall `{service}`"), nar);
            *word = argument.lane(0).map_err(refuse)? as u64;
        }
        let mut written = 0..0;
        let result = match service {
            Service::Exit => return Err(Stop::Exit(words[0] as i32)),
            Service::Abort => return Err(Stop::Abort),
            Service::Clock => {
                Ok((u128::from(cycle) * 1_000_000_000 / u128::from(self.options.clock_hz.max(1))) as u64)
            }
            Service::Grow => self.grow_heap(words[0]),
            Service::Turf => self.make_turf(),
            Service::Portal => self.make_portal(words[0], words[1]),
            Service::Read => self.read(words, &mut written),
            Service::Write => self.write(words),
            _ => self.ask_world(service, words, &mut written),
        };
        if self.is_interrupted() {
            return Err(Stop::Interrupted);
        }
        // A program that checks gets to hear of it, and one that writes on ends as it would natively.
        if result == Err(Errno::EPIPE) && std::mem::replace(&mut self.has_met_closed_pipe, true) {
            return Err(Stop::Exit(CLOSED_PIPE_STATUS));
        }
        let bits = result.unwrap_or_else(|Errno(number)| u64::from(number).wrapping_neg());
        Ok(Reply { result: Operand::pointer(bits), written })
    }

    fn read(&mut self, [file, start, bytes]: [u64; 3], written: &mut Range<u64>) -> Result<u64, Errno> {
        self.reach(start, bytes, Rights::Write).ok_or(Errno::EFAULT)?;
        let done = in_pieces(start, bytes, |start, bytes| {
            let answer = self.world.serve(&Request::Read { file: Descriptor(file), bytes })?;
            Ok(self.deliver(start, bytes, &answer.data))
        })?;
        *written = start..start + done;
        Ok(done)
    }

    fn write(&mut self, [file, start, bytes]: [u64; 3]) -> Result<u64, Errno> {
        self.readable(start, bytes)?;
        in_pieces(start, bytes, |start, bytes| {
            let bytes = self.readable(start, bytes)?.to_vec();
            let last = bytes.last().copied().filter(|_| file == 1);
            let answer = self.world.serve(&Request::Write { file: Descriptor(file), bytes })?;
            self.is_mid_line = last.map_or(self.is_mid_line, |last| last != b'\n');
            Ok(answer.value)
        })
    }

    fn ask_world(
        &mut self,
        service: Service,
        [first, second, third]: [u64; 3],
        written: &mut Range<u64>,
    ) -> Result<u64, Errno> {
        let file = Descriptor(first);
        let room = if matches!(service, Service::Stat | Service::Fstat) { STATUS_BYTES as u64 } else { 0 };
        self.reach(second, room, Rights::Write).ok_or(Errno::EFAULT)?;
        let request = match service {
            Service::Open => {
                Request::Open { path: self.path(first)?, flags: second as u32, mode: third as u32 }
            }
            Service::Close => Request::Close(file),
            Service::Seek => Request::Seek { file, offset: second as i64, whence: third },
            Service::Stat => Request::Stat(self.path(first)?),
            Service::Fstat => Request::Fstat(file),
            Service::Truncate => Request::Truncate { file, size: second as i64 },
            Service::Unlink => Request::Unlink(self.path(first)?),
            Service::Rename => Request::Rename { from: self.path(first)?, to: self.path(second)? },
            Service::Mkdir => Request::Mkdir(self.path(first)?),
            Service::Rmdir => Request::Rmdir(self.path(first)?),
            Service::Tmpfile => Request::Tmpfile,
            Service::Exit
            | Service::Abort
            | Service::Clock
            | Service::Read
            | Service::Write
            | Service::Grow
            | Service::Turf
            | Service::Portal => unreachable!("`outcall` serves {service}"),
        };
        let answer = self.world.serve(&request)?;
        if room > 0 {
            *written = second..second + self.deliver(second, room, &answer.data);
        }
        Ok(answer.value)
    }

    /// Writes as much of an answer as the program's buffer has room for, and says how much that was.
    fn deliver(&mut self, start: u64, room: u64, data: &[u8]) -> u64 {
        let data = &data[..data.len().min(room as usize)];
        if !data.is_empty() {
            self.memory.write(start, data);
        }
        data.len() as u64
    }

    fn readable(&self, start: u64, bytes: u64) -> Result<&[u8], Errno> {
        self.reach(start, bytes, Rights::Read).ok_or(Errno::EFAULT)?;
        Ok(self.memory.peek(start, bytes).unwrap_or_default())
    }

    fn path(&self, start: u64) -> Result<Vec<u8>, Errno> {
        let bytes = self.readable(start, self.permitted_bytes(start, LONGEST_PATH, Rights::Read))?;
        match bytes.iter().position(|&byte| byte == 0) {
            Some(length) => Ok(bytes[..length].to_vec()),
            None if bytes.len() as u64 == LONGEST_PATH => Err(Errno::ENAMETOOLONG),
            None => Err(Errno::EFAULT),
        }
    }
}

/// Moves a buffer's bytes until a piece comes short, and counts them. As in POSIX, an error after the first piece is
/// left for the next call to meet.
fn in_pieces(
    start: u64,
    bytes: u64,
    mut transfer: impl FnMut(u64, u64) -> Result<u64, Errno>,
) -> Result<u64, Errno> {
    let mut done = 0;
    loop {
        let moved = transfer(start + done, PIECE.min(bytes - done));
        let moved = moved.or_else(|error| if done == 0 { Err(error) } else { Ok(0) })?;
        done += moved;
        if moved < PIECE || done == bytes {
            return Ok(done);
        }
    }
}
