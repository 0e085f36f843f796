//! How far each inst of a trace may move: above which exits, and past which writes.

use millsim_members::Op;
use millsim_members::bundle::{Base, BaseRegister};
use millsim_members::ops::Phase;

use super::follow::TraceBuilder;
use super::trace::{Moment, NodeId, Task};
use crate::graph::{Effect, GraphOp, Inst, InstId};
use crate::options::Transformation;
use crate::timing::{Time, delay};

/// How many writes a load is compared with, and how many loads a write. This keeps the time linear.
const MEMORY: usize = 32;
/// How many exits an op may rise above.
const EXITS: usize = 12;

/// How likely an op must be to be wanted, for it to be issued before that is known. On the way out of an exit,
/// a result that is not wanted still has to land before the next join, and a load that misses still stalls.
fn odds_needed(inst: &Inst, latency: Time) -> f32 {
    match (inst.effect, latency) {
        (Effect::Pure, 1) => 0.05,
        (_, ..=5) => 0.15,
        _ => 0.8,
    }
}

impl<'a> TraceBuilder<'a, '_> {
    pub fn add_inst(&mut self, id: InstId) {
        let inst = &self.problem.graph.insts[id];
        let latency = self.problem.facts.latency(&inst.op);
        let node = self.add(Task::Inst(id), inst.op.phase(), latency, inst.op.operands());
        inst.results.iter().for_each(|&result| self.shared.ledger.edit(result).producer = Some(node));
        self.order_by_exits(inst, node);
        self.order_by_register(&inst.op, node);
        match inst.effect {
            Effect::Pure => {}
            Effect::Reads => self.order_read(node),
            Effect::Writes => self.order_write(node),
        }
    }

    fn order_by_exits(&mut self, inst: &Inst, node: NodeId) {
        let may_rise =
            inst.effect != Effect::Writes && self.problem.facts.options.allows(Transformation::Speculate);
        let odds = odds_needed(inst, self.nodes[node].latency).max(self.odds);
        let mut exits = self.exits.iter().rev().enumerate();
        let barrier =
            exits.find(|&(passed, &(_, reach))| !may_rise || passed == EXITS || self.reach < odds * reach);
        if let Some((_, &(exit, _))) = barrier {
            self.depend(exit, Moment::Issue, 1, node, Moment::Issue);
        }
    }

    fn order_by_register(&mut self, op: &GraphOp, node: NodeId) {
        match op {
            Op::Stackf(_) => _ = self.effects.setters.insert(BaseRegister::Fp, node),
            Op::Args(_) => {
                for user in std::mem::take(&mut self.effects.window_users) {
                    self.depend(user, Moment::Issue, 1, node, Moment::Issue);
                }
                self.effects.setters.insert(BaseRegister::Outp, node);
            }
            Op::Load { address, .. } | Op::Lea(address) => {
                let Base::Register(register) = address.base else { return };
                if let Some(&setter) = self.effects.setters.get(&register) {
                    self.depend(setter, Moment::Issue, 1, node, Moment::Issue);
                }
                if register == BaseRegister::Outp {
                    self.effects.window_users.push(node);
                }
            }
            _ => {}
        }
    }

    fn inst(&self, node: NodeId) -> &'a Inst {
        let Task::Inst(inst) = self.nodes[node].task else { unreachable!("only insts read and write") };
        &self.problem.graph.insts[inst]
    }

    fn are_apart(&self, read: NodeId, write: NodeId) -> bool {
        self.problem
            .facts
            .offsets
            .are_apart(self.problem.graph, self.inst(read), self.inst(write), |_| Some(0))
    }

    /// A load sees memory as of its retire, so only the retire is ordered against a write.
    fn order_read(&mut self, node: NodeId) {
        let mut writes = self.effects.writes.iter().rev().enumerate();
        if let Some((_, &write)) =
            writes.find(|&(passed, &write)| passed == MEMORY || !self.are_apart(node, write))
        {
            self.depend(write, Moment::Retire, 1, node, Moment::Retire);
        }
        self.effects.reads.push(node);
    }

    fn order_write(&mut self, node: NodeId) {
        let phase = self.nodes[node].phase;
        let reads = std::mem::take(&mut self.effects.reads);
        for (index, &read) in reads.iter().enumerate() {
            if index + MEMORY >= reads.len() && self.are_apart(read, node) {
                self.effects.reads.push(read);
            } else {
                self.depend(read, Moment::Retire, delay(Phase::Op, phase), node, Moment::Issue);
            }
        }
        if let Some(due) = self.effects.inherited_retire.take() {
            self.nodes[node].earliest = self.nodes[node].earliest.max(due + delay(Phase::Op, phase));
        }
        if let Some(&write) = self.effects.writes.last() {
            let first = self.nodes[write].phase;
            // Stores of one instruction act in slot order.
            let delay =
                if (first, phase) == (Phase::Writer, Phase::Writer) { 0 } else { delay(first, phase) };
            self.depend(write, Moment::Retire, delay, node, Moment::Issue);
        }
        self.effects.writes.push(node);
    }
}
