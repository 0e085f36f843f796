//! Where in the source a moment is. One instruction holds ops of many lines, so the *line op* decides: the next to
//! run that does some of the program's own work.

use millsim_host::Location;
use millsim_machine::view::{Cursor, Point};
use millsim_members::Op;
use millsim_members::conasm::ListedOp;
use millsim_members::ops::Phase;
use millsim_members::program::Place;

use crate::listing::{Listing, OpAt};
use crate::travel::Traveller;

/// One call of a source function. A frame holds several if some were inlined.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Activation {
    /// Its frame, counted from the newest.
    pub level: usize,
    /// How many more that frame has outside it.
    pub inlined: usize,
    pub location: Location,
    pub at: Point,
}

/// Constants, moves and jumps are put wherever there is room, so their lines say nothing of where the program is.
pub fn does_work(op: &ListedOp) -> bool {
    let is_upkeep = matches!(
        op.op,
        Op::Spill { .. }
            | Op::Exspill { .. }
            | Op::Exfill { .. }
            | Op::Rescue(_)
            | Op::Retire(_)
            | Op::Scratchf(_)
            | Op::Stackf(_)
            | Op::Args(_)
            | Op::Br { guard: None, .. }
    );
    !is_upkeep && op.op.phase() != Phase::Reader && op.place.is_some_and(|place| place.line != 0)
}

impl Listing<'_> {
    pub fn line_op(&self, cursor: Cursor) -> Option<OpAt> {
        self.ops_left(cursor).find(|(_, op)| does_work(op)).map(|(id, _)| id)
    }

    /// The line op, or else the nearest op of the EBB that has a line: a later one, or failing that an earlier one.
    pub fn nearest_op(&self, cursor: Cursor) -> Option<OpAt> {
        let count = self.ebb(cursor.at).instructions.len() as u32;
        let ops = |instruction| self.ops(Point { instruction, ..cursor.at });
        let later = (cursor.at.instruction + 1..count).flat_map(ops);
        let near = later.chain((0..=cursor.at.instruction).rev().flat_map(|number| ops(number).rev()));
        let any = || {
            near.clone()
                .find(|(_, op)| does_work(op))
                .or_else(|| near.clone().find(|(_, op)| op.place.is_some()))
        };
        cursor
            .call
            .map(|op| OpAt { at: cursor.at, op })
            .or_else(|| self.line_op(cursor))
            .or_else(|| Some(any()?.0))
    }

    /// The op whose line an instruction that has not begun is said to be at.
    pub fn first_op(&self, at: Point) -> Option<OpAt> {
        self.nearest_op(Cursor { at, phase: Phase::Reader, call: None, has_begun: false })
    }

    /// The calls that an op was inlined at, outermost first, and then its own line.
    pub fn nest(&self, op: OpAt) -> Vec<Place> {
        let scopes = &self.info(self.routine_of(op.at)).scopes;
        let scope = |place: Place| scopes.get(place.scope.as_u32() as usize);
        let outer = |&place: &Place| scope(place)?.call.filter(|call| call.scope < place.scope);
        let mut nest: Vec<_> =
            std::iter::successors(self.op(op).place, outer).filter(|&it| scope(it).is_some()).collect();
        nest.reverse();
        nest
    }
}

impl Traveller<'_> {
    /// Innermost first. `shown` is the op that stands for the newest frame.
    pub fn activations(&self, shown: Option<OpAt>) -> impl Iterator<Item = Activation> {
        (0..self.machine.depth()).flat_map(move |level| {
            let cursor = self.machine.cursor(level);
            let op = if level == 0 { shown } else { self.listing.nearest_op(cursor) };
            let locations = self.listing.locations(op.map_or(cursor.at, |op| op.at), op.map(|op| op.op));
            let outside = (0..locations.len()).rev();
            locations.into_iter().zip(outside).map(move |(location, inlined)| Activation {
                level,
                inlined,
                location,
                at: cursor.at,
            })
        })
    }
}
