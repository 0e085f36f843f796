//! Proves that an op's operands are the ones that the graph means.

use millsim_members::bundle::{Base, Target};
use millsim_members::{BeltPosition, Op};
use millsim_module::Value;

use super::Subject;
use super::error::{ClaimedOp, Proof, require};
use super::facts::Fact;
use super::kernels::{Kernel, accessed, displaceable};
use super::state::State;
use super::walk::same_op;
use crate::code::Role;
use crate::graph::{GraphOp, Name};

pub(super) struct Reader<'a> {
    pub subject: &'a Subject<'a>,
    /// The loop, in a prologue or a kernel.
    pub kernel: Option<&'a Kernel>,
    pub state: &'a State,
    /// What loads of this EBB failed to bring, to explain an error.
    pub disturbed: &'a [Fact],
}

impl Reader<'_> {
    pub fn operands(&self, placed: &ClaimedOp) -> Proof {
        let mut wanted = placed.note.reads.clone();
        let mut exact = wanted.len();
        if let Some(kernel) = self.kernel {
            if let Some(op) = displaceable(self.subject.graph, placed) {
                return self.access(kernel, placed, op);
            }
            // The claim may name an argument, whose distance is not the op's.
            if let Role::Inst(inst) = placed.note.role
                && let Some(form) =
                    self.subject.graph.insts[inst].forms().find(|form| same_op(form, &placed.op))
            {
                wanted = form.operands();
            }
            if let Op::Br { guard, target: Target::Direct(Name::Ebb(target)), .. } = placed.op
                && target == kernel.ebb
            {
                exact = usize::from(guard.is_some());
            }
        }
        let mut operands = placed.op.operands().into_iter().zip(wanted).enumerate();
        operands.try_for_each(|(index, (position, wanted))| match index < exact {
            true => self.read(position, wanted, placed.note.ahead),
            false => self.read_in_any_iteration(position, wanted),
        })
    }

    pub fn read(&self, position: BeltPosition, wanted: Value, ahead: u8) -> Proof {
        let wanted = self.subject.fact(self.kernel, wanted, ahead);
        self.state.read(position, wanted).map_err(|problem| match self.disturbed.contains(&wanted) {
            true => format!("{problem}; its load retired on the wrong side of a write"),
            false => problem,
        })
    }

    /// For a kernel's entry and the lists that lead to it, whose claims give no distance. No proof rests on
    /// those claims, since facts move with their operands.
    pub fn read_in_any_iteration(&self, position: BeltPosition, wanted: Value) -> Proof {
        let facts = self.state.level.at(position);
        let holds = |ahead| facts.has(self.subject.fact(self.kernel, wanted, ahead));
        let distance = (0..=u8::MAX).find(|&ahead| holds(ahead));
        let lost = || self.disturbed.iter().find(|fact| fact.value == wanted).map(|fact| fact.ahead);
        self.read(position, wanted, distance.or_else(lost).unwrap_or(0))
    }

    /// A load or a store need only come to the graph's address. It is compared with `op`, not with its claim.
    fn access(&self, kernel: &Kernel, placed: &ClaimedOp, op: &GraphOp) -> Proof {
        let ahead = placed.note.ahead;
        if let (Op::Store { guard, value, .. }, Op::Store { guard: its_guard, value: its_value, .. }) =
            (&placed.op, op)
        {
            self.read(*value, *its_value, ahead)?;
            if let Some((guard, wanted)) = guard.as_ref().zip(its_guard.as_ref()) {
                self.read(guard.predicate, wanted.predicate, ahead)?;
            }
        }
        let (address, wanted) = accessed(&placed.op).zip(accessed(op)).expect("both have an address");
        let mut offset = i64::from(wanted.offset);
        if let (Base::Belt(position), Base::Belt(base)) = (address.base, wanted.base) {
            offset = offset.wrapping_add(self.shortfall(kernel, position, base, ahead)?);
        }
        if let Some(((position, scale), (index, _))) = address.index.zip(wanted.index) {
            let shortfall = self.shortfall(kernel, position, index, ahead)?;
            offset = offset.wrapping_add(shortfall.wrapping_mul(scale.bytes().into()));
        }
        require!(offset == address.offset.into(), "its offset is {}, but must be {offset}", address.offset);
        Ok(())
    }

    /// How much less than `wanted` the operand at `position` is.
    fn shortfall(&self, kernel: &Kernel, position: BeltPosition, wanted: Value, ahead: u8) -> Proof<i64> {
        let count = |fact| kernel.count(&self.subject.versions, fact);
        let shortfall = count(self.subject.fact(self.kernel, wanted, ahead)).and_then(|(counter, needed)| {
            let facts = self.state.level.at(position);
            let (_, found) = facts.iter().filter_map(count).find(|&(other, _)| other == counter)?;
            Some(needed.wrapping_sub(found))
        });
        shortfall.map_or_else(|| self.read(position, wanted, ahead).map(|()| 0), Ok)
    }
}
