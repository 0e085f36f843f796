//! Where in the source a moment is. One instruction holds ops of many lines, so the *line op* decides: the next to
//! run that does some of the program's own work. In code that was scheduled by hand every op counts, and so does a `nop`.

use millsim_machine::view::{Cursor, Point};
use millsim_members::Op;
use millsim_members::conasm::ListedOp;
use millsim_members::ops::Phase;
use millsim_members::program::Place;

use crate::listing::{Listing, OpAt, Schedule};

fn is_conasm(file: &str) -> bool {
    file.ends_with(".con")
}

/// For each instruction that ends on a line of conAsm, whether it is a `nop`.
fn nops(line: &str) -> impl Iterator<Item = bool> {
    let code = line.split_once("//").map_or(line, |(code, _)| code);
    let ended = code.rsplit_once(';').map_or("", |(ended, _)| ended);
    ended.split(';').map(|text| text.trim_end().rsplit([' ', ':', '{']).next() == Some("nop"))
}

/// Constants, moves and jumps are put wherever there is room, so their lines say nothing of where the program is.
fn is_upkeep(op: &ListedOp) -> bool {
    let is_move = matches!(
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
    is_move || op.op.phase() == Phase::Reader
}

impl Listing<'_> {
    fn is_by_hand(&self, at: Point) -> bool {
        let scopes = &self.info(self.routine_of(at)).scopes;
        self.schedule == Schedule::ByHand || scopes.first().is_some_and(|scope| is_conasm(&scope.file))
    }

    /// Whether the program can be said to be at an op's line.
    pub(crate) fn does_work(&self, id: OpAt) -> bool {
        let op = self.op(id);
        op.place.is_some_and(|place| place.line != 0) && (!is_upkeep(op) || self.is_by_hand(id.at))
    }

    pub fn line_op(&self, cursor: Cursor) -> Option<OpAt> {
        self.ops_left(cursor).map(|(id, _)| id).find(|&id| self.does_work(id))
    }

    /// The line of a `nop` that was written by hand. An image has lines only for ops, so it is looked for in the
    /// conAsm's text, back from the next op. Failing that, it goes with the op before.
    pub(crate) fn nop_place(&self, at: Point) -> Option<Place> {
        if !self.instruction(at).ops.is_empty() || !self.is_by_hand(at) {
            return None;
        }
        let (earlier, later) = self.ebb(at).instructions.split_at(at.instruction as usize);
        let places = |ops: &[ListedOp]| ops.iter().filter_map(|op| op.place).collect::<Vec<_>>();
        let before = earlier.iter().rev().find_map(|it| places(&it.ops).into_iter().max_by_key(|it| it.line));
        let in_text = || {
            let distance = later.iter().position(|it| !it.ops.is_empty())?;
            let next = places(&later[distance].ops).into_iter().min_by_key(|it| it.line)?;
            let file = &self.info(self.routine_of(at)).scopes.get(next.scope.as_u32() as usize)?.file;
            let lines = is_conasm(file).then(|| self.sources.lines(file))??;
            let mut found = (before.map_or(1, |it| it.line)..=next.line).rev().flat_map(|line| {
                let all = nops(line.checked_sub(1).and_then(|it| lines.get(it as usize)).map_or("", |it| it));
                let ahead = all.take_while(move |&is_nop| is_nop || line < next.line);
                ahead.filter(|&is_nop| is_nop).map(move |_| line)
            });
            Some(Place { line: found.nth(distance - 1)?, ..next })
        };
        in_text().or(before)
    }

    /// The nest of an op, or with none that of the instruction if it is a `nop` with a line.
    pub(crate) fn nest_at(&self, at: Point, op: Option<OpAt>) -> Vec<Place> {
        op.map_or_else(|| self.nest_of(at, self.nop_place(at)), |op| self.nest(op))
    }

    /// The line op, or else the nearest op of the EBB that has a line: a later one, or failing that an earlier one.
    pub fn nearest_op(&self, cursor: Cursor) -> Option<OpAt> {
        let count = self.ebb(cursor.at).instructions.len() as u32;
        let ops = |instruction| self.ops(Point { instruction, ..cursor.at });
        let later = (cursor.at.instruction + 1..count).flat_map(ops);
        let near = later.chain((0..=cursor.at.instruction).rev().flat_map(|number| ops(number).rev()));
        let any = || {
            near.clone()
                .find(|&(id, _)| self.does_work(id))
                .or_else(|| near.clone().find(|(_, op)| op.place.is_some()))
        };
        cursor
            .call
            .map(|op| OpAt { at: cursor.at, op })
            .or_else(|| self.line_op(cursor))
            .or_else(|| {
                Some(ops(cursor.at.instruction).next_back().filter(|_| self.is_by_hand(cursor.at))?.0)
            })
            .or_else(|| Some(any()?.0))
    }

    /// The op whose line an instruction that has not begun is said to be at.
    pub fn first_op(&self, at: Point) -> Option<OpAt> {
        self.nearest_op(Cursor { at, phase: Phase::Reader, call: None, has_begun: false })
    }

    /// The calls that an op was inlined at, outermost first, and then its own line.
    pub fn nest(&self, op: OpAt) -> Vec<Place> {
        self.nest_of(op.at, self.op(op).place)
    }

    fn nest_of(&self, at: Point, place: Option<Place>) -> Vec<Place> {
        let scopes = &self.info(self.routine_of(at)).scopes;
        let scope = |place: Place| scopes.get(place.scope.as_u32() as usize);
        let outer = |&place: &Place| scope(place)?.call.filter(|call| call.scope < place.scope);
        let mut nest: Vec<_> =
            std::iter::successors(place, outer).filter(|&it| scope(it).is_some()).collect();
        nest.reverse();
        nest
    }
}
