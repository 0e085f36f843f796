//! The instruction that is being filled.

use millsim_members::bundle::{DropOrder, List};
use millsim_members::ops::Phase;
use millsim_members::program::Place;
use millsim_module::Value;
use smallvec::SmallVec;

use super::trace::{Destination, NodeId};
use crate::code::Role;
use crate::graph::GraphOp;
use crate::seats::{Seat, Seats};
use crate::timing::{Fetch, Flight, Time};

/// An op of the draft.
pub struct Entry {
    pub op: GraphOp,
    pub phase: Phase,
    pub latency: Time,
    /// What has to be on the belt in its phase.
    pub operands: List<Value>,
    pub results: SmallVec<[Value; 2]>,
    pub fetch: Option<Fetch>,
    pub exit: Option<(NodeId, Destination)>,
    pub role: Role,
    pub place: Option<Place>,
    /// How much of the line has dropped when it reads.
    pub sees: usize,
}

pub struct Draft {
    pub entries: Vec<Entry>,
    /// One for each entry.
    pub seats: Seats,
    /// The old belt, then every drop of this instruction. A phase sees a belt's length of it.
    pub line: Vec<Option<Value>>,
    /// How much of the line the op phase sees.
    pub op_phase: usize,
    /// As of the last survey that succeeded.
    pub outlook: Outlook,
    /// Whether the line is up to date.
    pub is_drawn: bool,
}

impl Default for Draft {
    /// Has room for most instructions, since growing would copy large entries.
    fn default() -> Self {
        Self {
            entries: Vec::with_capacity(16),
            seats: Seats::new(),
            line: Vec::with_capacity(64),
            op_phase: 0,
            outlook: Outlook::default(),
            is_drawn: false,
        }
    }
}

/// The end of the instruction, before any `rescue`.
#[derive(Clone, Copy, Default)]
pub struct Outlook {
    pub in_flight: usize,
    pub due_next: usize,
    /// The values that have to stay on the belt, and the results in flight.
    pub pressure: usize,
    /// How much of the belt the values that have to stay reach into.
    pub deepest: usize,
    pub needs_rescue: bool,
}

impl Entry {
    #[inline]
    pub fn new(op: GraphOp, role: Role, place: Option<Place>) -> Self {
        let (phase, operands) = (op.phase(), op.operands());
        Self {
            op,
            phase,
            latency: 1,
            operands,
            results: SmallVec::new(),
            fetch: None,
            exit: None,
            role,
            place,
            sees: 0,
        }
    }

    /// Its results, if it issues in the op phase of instruction `now`.
    pub fn flights(&self, seat: &Seat, now: Time) -> impl Iterator<Item = Flight> + use<'_> {
        let (kind, slot, latency) = (seat.kind, seat.slot, self.latency);
        let results = self.results.iter().enumerate().filter(|_| self.phase == Phase::Op);
        results.map(move |(result, &value)| Flight {
            value,
            due: now + latency - 1,
            order: DropOrder { latency: latency as u32, kind, slot, result },
            fetch: self.fetch,
        })
    }
}

/// The position of `value` on the belt that the last `length` of `line` make.
#[inline]
pub fn position(line: &[Option<Value>], length: usize, value: Value) -> Option<usize> {
    line[line.len().saturating_sub(length)..].iter().rev().position(|&found| found == Some(value))
}
