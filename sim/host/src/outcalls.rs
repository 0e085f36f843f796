//! The services of `outcall`. Buffers and paths are checked against the calling turf's rights here, so the
//! [`World`](crate::world::World) sees only plain bytes.

use std::ops::Range;

use millsim_members::bundle::Rights;
use millsim_members::space::{SEGMENT_BITS, Segment, Turf};
use millsim_members::{Operand, Service};

use crate::world::{Descriptor, Errno, Request, STATUS_BYTES};
use crate::{Cause, Host, Stop};

/// With its NUL, as on Linux.
const LONGEST_PATH: u64 = 4096;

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
            Service::Grow => self.grow(words[0]),
            Service::Turf => self.make_turf(),
            Service::Portal => self.make_portal(words[0], words[1]),
            _ => self.ask_world(service, words, &mut written),
        };
        let bits = result.unwrap_or_else(|Errno(number)| u64::from(number).wrapping_neg());
        Ok(Reply { result: Operand::pointer(bits), written })
    }

    fn grow(&mut self, bytes: u64) -> Result<u64, Errno> {
        let size = |turf: Turf| self.memory.end(turf, Segment::Heap) - turf.base(Segment::Heap);
        let room = self.options.heap_limit.saturating_sub(self.turfs.all().map(size).sum());
        if bytes > room || bytes >= (1 << SEGMENT_BITS) - size(self.turf()) {
            return Err(Errno::ENOMEM);
        }
        let end = self.memory.end(self.turf(), Segment::Heap);
        self.memory.set_open_end(self.turf(), Segment::Heap, end + bytes);
        Ok(end)
    }

    fn ask_world(
        &mut self,
        service: Service,
        words: [u64; 3],
        written: &mut Range<u64>,
    ) -> Result<u64, Errno> {
        let [first, second, third] = words;
        let file = Descriptor(first);
        let room = match service {
            Service::Read => third,
            Service::Stat | Service::Fstat => STATUS_BYTES as u64,
            _ => 0,
        };
        self.reach(second, room, Rights::Write).ok_or(Errno::EFAULT)?;
        let request = match service {
            Service::Read => Request::Read { file, bytes: third },
            Service::Write => Request::Write { file, bytes: self.readable(second, third)?.to_vec() },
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
            Service::Exit | Service::Abort | Service::Clock => unreachable!("the host serves {service}"),
            Service::Grow | Service::Turf | Service::Portal => unreachable!("the host serves {service}"),
        };
        let answer = self.world.serve(&request)?;
        if let Request::Write { file: Descriptor(1), bytes } = &request {
            self.is_mid_line = bytes.last().map_or(self.is_mid_line, |&last| last != b'\n');
        }
        let data = &answer.data[..answer.data.len().min(room as usize)];
        if !data.is_empty() {
            self.memory.write(second, data);
            *written = second..second + data.len() as u64;
        }
        Ok(answer.value)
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
