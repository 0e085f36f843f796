//! How much of the host's memory a program may take. With the default limits, all of it stays under 2 GB.

use millsim_members::space::{SEGMENT_BITS, Segment, Turf};
use millsim_members::{Nar, Operand, Shape};

use crate::memory::Refused;
use crate::world::Errno;
use crate::{Cause, Host, PAGE_BYTES, with_commas};

/// The most that one turf's data frames may take, and the most that its argument windows may.
pub const STACK_LIMIT: u64 = 64 << 20;
/// The most for those of all turfs together. Each counts its greatest size so far, rounded up to a power of two.
const ALL_STACKS_LIMIT: u64 = 3 * STACK_LIMIT;
/// The most that an engine's own records of waiting frames may take.
pub const WAITING_LIMIT: u64 = 512 << 20;

/// Why a program cannot have more data or heap.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Shortage {
    Limit,
    /// One heap would pass the end of its segment.
    Segment,
    Host,
}

impl From<Refused> for Shortage {
    fn from(_: Refused) -> Self {
        Self::Host
    }
}

impl Host {
    /// What the constants, and the data and heaps of all turfs, take.
    fn lasting_bytes(&self) -> u64 {
        let ranges = self.lasting_memory().into_iter().chain([self.memory.constants()]);
        ranges.map(|range| range.end - range.start).sum()
    }

    /// Gives the room that would be left under the limit, after so many more bytes of constants, data or heap.
    pub(crate) fn room_after(&self, bytes: u64) -> Result<u64, Shortage> {
        let room = self.options.memory_limit.saturating_sub(self.lasting_bytes());
        room.checked_sub(bytes).ok_or(Shortage::Limit)
    }

    /// Extends the current turf's heap, and gives its old end.
    pub(crate) fn grow_heap(&mut self, bytes: u64) -> Result<u64, Errno> {
        const LARGEST: u64 = (1 << SEGMENT_BITS) - 1;
        let (turf, old_end) = (self.turf(), self.memory.end(self.turf(), Segment::Heap));
        let size = (old_end - turf.base(Segment::Heap)).checked_add(bytes).filter(|&size| size <= LARGEST);
        let size = size.ok_or_else(|| self.deny_memory(Shortage::Segment))?;
        let claimed = self.room_after(bytes).and_then(|room| {
            let most = size.saturating_add(room).min(LARGEST);
            Ok(self.memory.claim(turf, Segment::Heap, old_end + bytes, most)?)
        });
        claimed.map_err(|shortage| self.deny_memory(shortage))?;
        self.memory.set_open_end(turf, Segment::Heap, old_end + bytes);
        Ok(old_end)
    }

    /// Lets the current turf's stack of data frames, or of windows, take so many more bytes.
    #[cold]
    pub(crate) fn claim_stack(&mut self, segment: Segment, bytes: u64) -> Result<(), Cause> {
        let (turf, base) = (self.turf(), self.turf().base(segment));
        let size = (self.memory.end(turf, segment) - base).saturating_add(bytes);
        if size > STACK_LIMIT {
            return Err(Cause::new(format!("overflowed the {} MiB of {segment}", STACK_LIMIT >> 20)));
        }
        let size = size.next_power_of_two().max(PAGE_BYTES as u64);
        let claimed = |turf: Turf, segment| self.memory.claimed(turf, segment) - turf.base(segment);
        let all: u64 = self
            .turfs
            .all()
            .map(|turf| claimed(turf, Segment::Stack) + claimed(turf, Segment::Windows))
            .sum();
        if all - claimed(turf, segment) + size > ALL_STACKS_LIMIT {
            let limit = ALL_STACKS_LIMIT >> 20;
            return Err(Cause::new(format!("overflowed the {limit} MiB for the stacks of all turfs")));
        }
        (self.memory.claim(turf, segment, base + size, STACK_LIMIT))
            .map_err(|Refused| Cause::new(format!("needed more {segment} than the host would give")))
    }

    /// The error for the program. Many go on to crash, so the user is told the first time.
    pub(crate) fn deny_memory(&mut self, shortage: Shortage) -> Errno {
        if !std::mem::replace(&mut self.has_denied_memory, true) {
            self.note(&format!("the program was denied memory ({})", self.explain(shortage)));
        }
        Errno::ENOMEM
    }

    /// Keeps the program from running, because its constants or data have no room.
    pub(crate) fn fail_to_load(&mut self, shortage: Shortage) {
        let what = format!("found no room for the program's data ({})", self.explain(shortage));
        self.load_failure = Some(Cause::new(what));
    }

    /// An engine asks this before it runs anything.
    pub fn check_loaded(&self) -> Result<(), Cause> {
        self.load_failure.clone().map_or(Ok(()), Err)
    }

    fn explain(&self, shortage: Shortage) -> String {
        let limit = self.options.memory_limit;
        let limit = match limit.is_multiple_of(1 << 20) {
            true => format!("{} MiB", with_commas(limit >> 20)),
            false => format!("{} bytes", with_commas(limit)),
        };
        match shortage {
            Shortage::Limit => format!("data and heaps may take {limit}; `--memory` raises that"),
            Shortage::Segment => format!("one heap stays under {} GiB", (1_u64 << SEGMENT_BITS) >> 30),
            Shortage::Host => "the host would give millsim no more".to_owned(),
        }
    }
}

/// The most of the host's memory that an operand takes. A vector may keep its lanes, and a NaR for each, apart.
#[inline]
pub fn most_host_bytes(shape: Shape) -> u64 {
    const LANES: usize = 2 * size_of::<usize>() + Shape::MAX_BYTES as usize * (1 + size_of::<Nar>());
    (size_of::<Operand>() + if shape.is_scalar() { 0 } else { LANES }) as u64
}

/// Makes room for `more` items in an engine's stack of waiting frames, or of what they hold.
///
/// A vector that doubles holds its items twice while they move, and ends the process if the host refuses. So a large
/// one goes straight to the length that `forecast` expects at the most, and a refusal is a fault.
#[inline]
pub fn reserve_for_calls<T>(
    stack: &mut Vec<T>,
    more: usize,
    forecast: impl FnOnce(usize) -> usize,
) -> Result<(), Cause> {
    const LARGE: usize = 8 << 20;
    if stack.capacity() - stack.len() >= more {
        return Ok(());
    }
    let (length, least) = (stack.len(), more.max(stack.len() / 2));
    let is_large = (length + more) * size_of::<T>() > LARGE;
    let wanted = if is_large { forecast(length).saturating_sub(length) } else { length };
    (stack.try_reserve_exact(wanted.max(least)).or_else(|_| stack.try_reserve_exact(least)))
        .map_err(|_| Cause::new("needed more memory for its calls than the host would give"))
}
