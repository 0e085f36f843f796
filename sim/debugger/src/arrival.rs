//! What there is to say when a move has stopped.

use millsim_host::{Ending, with_commas};
use millsim_members::bundle::Base;
use millsim_members::ops::{Phase, offset_address};
use millsim_members::{BeltPosition, Op};

use crate::format::{Format, hex_bytes, little_endian, printable};
use crate::listing::OpAt;
use crate::search::{Arrival, Direction};
use crate::session::{Session, names};
use crate::stops::{Contents, Hit, StopId, Trigger};

impl Session<'_> {
    /// Says why a move has stopped, and turns to the op that this is about.
    pub(crate) fn arrive(&mut self, arrival: Arrival, direction: Direction) -> Vec<String> {
        match (arrival, self.ending().cloned()) {
            (_, Some(ending)) => self.end(&ending),
            (Arrival::Goal, _) => Vec::new(),
            (Arrival::Edge, _) => vec!["at the start of the program".into()],
            (Arrival::Hit(hit), _) => self.hit(hit, direction),
        }
    }

    fn end(&mut self, ending: &Ending) -> Vec<String> {
        let at = self.cursor(0).at;
        self.focus.op =
            self.traveller.machine.last_op().filter(|&(own, _)| own == at).map(|(at, op)| OpAt { at, op });
        match ending {
            Ending::Abort(fault) | Ending::Fault(fault) => {
                let advice = fault.nar.map(|_| "`born` goes back to where it was made".to_owned());
                format!("fault: {fault}").lines().map(str::to_owned).chain(advice).collect()
            }
            Ending::Exit(status) => vec![format!(
                "the program exited with status {status}, after {} cycles",
                with_commas(self.cycle())
            )],
            Ending::Limit | Ending::Interrupted => Vec::new(),
        }
    }

    fn hit(&mut self, Hit { id, op, change, doubt }: Hit, direction: Direction) -> Vec<String> {
        let op = op.or_else(|| change.as_ref().and_then(|_| self.writer(id, direction)));
        let stop = &self.stops.all()[&id];
        let mut text = format!("{} {}, {}", stop.kind(), id.0, stop.subject);
        if let (Trigger::Bytes(_, ty), Some([before, after])) = (&stop.trigger, &change) {
            let show = |contents: &Contents| match (contents, ty) {
                (None, _) => "(not in use)".to_owned(),
                (Some(bytes), Some(ty)) => {
                    let format = if ty.format == Format::Signed { self.format } else { ty.format };
                    format.bits(little_endian(bytes), ty.width)
                }
                (Some(bytes), None) => changed_bytes(bytes, [before, after]),
            };
            let verb = if direction == Direction::Forward { "changed" } else { "is about to change" };
            text += &format!(" {verb} from {} to {}", show(before), show(after));
        }
        if let Some(op) = op.filter(|_| !matches!(stop.trigger, Trigger::Code(_))) {
            text += &format!(", by {} in {}", self.listing().op(op).text, self.listing().location(op));
        }
        let (cursor, is_temporary) = (self.cursor(0), stop.is_temporary);
        let is_ahead = |op: &OpAt| self.listing().ops_left(cursor).any(|(left, _)| left == *op);
        self.focus.op = op.filter(is_ahead);
        if let (Trigger::Code(_), Some(op), Some((_, line))) =
            (&stop.trigger, self.focus.op, stop.subject.rsplit_once(':'))
        {
            let at_line =
                self.listing().nest(op).iter().rev().position(|place| place.line.to_string() == line);
            self.focus.hidden = at_line.unwrap_or(0);
        }
        if let Trigger::Code(_) = stop.trigger
            && !stop.subject.contains(['+', '.'])
        {
            let named = self
                .activations()
                .position(|it| it.level == 0 && names(&stop.subject, &it.location.function));
            self.focus.hidden = named.unwrap_or(0);
        }
        if is_temporary {
            self.change_stops(|stops| stops.remove(&id));
        }
        let doubt = doubt.map(|doubt| format!("its condition cannot be worked out: {doubt}"));
        [printable(text.as_bytes())].into_iter().chain(doubt).collect()
    }

    /// The op of the last step, or going backwards of the next, that writes a watchpoint's bytes.
    fn writer(&mut self, id: StopId, direction: Direction) -> Option<OpAt> {
        let Trigger::Bytes(bytes, _) = &self.stops.all()[&id].trigger else { return None };
        let (now, traveller) = (self.traveller.now, &mut self.traveller);
        if direction == Direction::Forward {
            traveller.hop(traveller.last.as_ref()?.began);
        }
        let (cursor, state) = (traveller.machine.cursor(0), traveller.machine.frame(0));
        let writes = |op: &Op<_, _>| match op {
            Op::Store { address, value, .. } => {
                let word = |position: BeltPosition| state.belt.get(usize::from(position.0));
                let base = match address.base {
                    Base::Belt(base) => word(base).map_or(0, |base| base.bits() as u64),
                    Base::Register(register) => state.registers[register as usize],
                };
                let index = address.index.and_then(|(index, scale)| Some((word(index)?, scale)));
                let start = offset_address(Ok(base), index, address.offset).ok().and_then(Result::ok);
                let size = word(*value).map_or(0, |value| value.shape().bytes());
                start
                    .is_some_and(|start| start < bytes.end && bytes.start < start.saturating_add(size.into()))
            }
            Op::Outcall { .. }
            | Op::Stackf(_)
            | Op::Args(_)
            | Op::Alloca(_)
            | Op::Dealloca(_)
            | Op::Retn { .. } => true,
            _ => false,
        };
        let found = traveller.listing.next_ops(cursor).find(|(_, op)| writes(&op.op)).map(|(id, _)| id);
        traveller.hop(now);
        found
    }

    /// What the call that has just returned gave.
    pub(crate) fn results(&self, direction: Direction) -> Option<String> {
        let last = self
            .traveller
            .last
            .as_ref()
            .filter(|last| direction == Direction::Forward && last.cursor.phase == Phase::Transfer)?;
        let Op::Retn { list, .. } = &self.listing().op(OpAt { at: last.cursor.at, op: last.step.chosen? }).op
        else {
            return None;
        };
        let belt = self.frame(0).belt;
        let results: Vec<_> =
            belt.iter().take(list.len()).map(|it| format!("{} {}", it.shape(), self.value(it))).collect();
        (!results.is_empty()).then(|| format!("it returned {}", results.join(", ")))
    }
}

/// The first few bytes that differ between two versions of an object, with their offset.
fn changed_bytes(bytes: &[u8], [before, after]: [&Contents; 2]) -> String {
    const SHOWN: usize = 8;
    let differs = |&index: &usize| before.as_ref().map(|it| it[index]) != after.as_ref().map(|it| it[index]);
    let first = (0..bytes.len()).find(differs).unwrap_or(0);
    let last = (first..bytes.len()).take(SHOWN).rfind(differs).unwrap_or(first);
    format!("[+{first}: {}]", hex_bytes(&bytes[first..=last]))
}
