//! Deferred loads.
//!
//! Only a load's retire keeps program order, and only the retire touches the belt. So a load is placed by
//! its retire, as late as costs nothing. Its issue then goes in the earliest instruction that had the
//! address on its belt and a slot to spare, even one that is closed, above any store or call. The longer
//! the deferral, the more of a cache miss it hides.

use millsim_members::Op;
use millsim_members::bundle::Deferral;

use super::close::resolve;
use super::draft::{Entry, position};
use super::packer::Packer;
use super::trace::NodeId;
use crate::code::Role;
use crate::graph::{Effect, InstId};
use crate::options::Transformation;
use crate::seats::Seat;
use crate::timing::{Fetch, Time};

impl Packer<'_, '_> {
    /// Gives the instruction in which the load retires.
    pub fn issue_load(&mut self, node: NodeId, id: InstId) -> Option<Time> {
        let (member, inst) = (self.problem.member, &self.problem.graph.insts[id]);
        let (shortest, longest) = (member.latency.d1 as Time, member.longest_deferral as Time);
        let latest = self.latest_retire(node).unwrap_or(Time::MAX);
        let [first_issue, first_retire] = self.trace.nodes[node].allowed;
        let first = first_retire.max(self.now);
        let defers = self.problem.facts.options.allows(Transformation::Defer);
        let wanted = if defers { self.first_wanted(node) } else { 0 }
            .min(latest)
            .min(self.now + longest - 1)
            .max(first);
        let from = match inst.effect {
            Effect::Reads if defers => first_issue.max(self.after_exits).max(wanted + 1 - longest),
            _ => self.now,
        };
        let mut seat = Seat::for_op(&inst.op, member);
        let operands = &self.trace.nodes[node].operands;
        let earlier = (from..self.now).find_map(|issue| {
            let closed = &self.closed[issue as usize];
            let slot = seat.openings(closed.flow_slots).next()?;
            let has_address =
                operands.iter().all(|&value| position(&closed.belt, closed.belt.len(), value).is_some());
            (has_address && self.has_station(issue, wanted.max(issue + shortest - 1)))
                .then_some((issue, slot))
        });
        let issue = earlier.map_or(self.now, |(issue, _)| issue);
        let retire = wanted.max(issue + shortest - 1);
        let latency = retire + 1 - issue;
        if retire > latest || latency > longest || !self.has_station(issue, retire) {
            return None;
        }

        let mut op = inst.op.clone();
        if let Op::Load { deferral, .. } = &mut op {
            *deferral = Deferral::Delay(latency as u8);
        }
        let entry = Entry {
            latency,
            results: inst.results.clone(),
            fetch: Some(Fetch::Memory),
            ..Entry::new(op, Role::Inst(id), inst.place)
        };
        if let Some((_, slot)) = earlier {
            seat.slot = slot;
            let fits = self.attempt(|packer| {
                packer.flights.extend(entry.flights(&seat, issue));
                true
            });
            fits.then_some(())?;
            let closed = &mut self.closed[issue as usize];
            closed.flow_slots = closed.flow_slots.union(seat.slots());
            closed.ops.reserve_exact(1);
            closed.ops.push(resolve(entry, slot, &closed.belt));
        } else {
            self.attempt(|packer| packer.push(entry)).then_some(())?;
        }
        self.hold_station(issue, retire);
        Some(retire)
    }

    /// The last instruction in which the load can retire and be sure to hold nothing up.
    fn first_wanted(&self, node: NodeId) -> Time {
        let nodes = &self.trace.nodes;
        let bounds = nodes[node]
            .successors
            .iter()
            .map(|to| nodes[to.node].earliest + nodes[to.node].offset(to.to) - to.delay);
        bounds.min().unwrap_or(0)
    }
}
