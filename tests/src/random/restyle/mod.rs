//! Rewrites scheduled code into equivalent code that has the ops which the scheduler does not emit.
//!
//! Each rewrite is right by construction and never asks the checker, so the checker is tested too. None moves
//! an op or changes the order in which results drop, and each is made only where there are slots for it.

mod loads;
mod loops;
mod retires;
mod timeline;

use fastrand::Rng;
use millsim_members::bundle::{Bundle, Placed};
use millsim_members::encoding::slots_needed;
use millsim_members::member::SlotSet;
use millsim_members::{BeltPosition, Member, Op, Opcode, Slot};
use millsim_specializer::code::{Claim, Code, Ebb, Role, Start};
use millsim_specializer::graph::{Graph, Name};
use timeline::Timeline;

type CodeOp = Op<BeltPosition, Name>;
type Ops = Vec<Placed<Name, Claim>>;

struct Restyler<'a> {
    graph: &'a Graph,
    member: &'a Member,
    rng: &'a mut Rng,
}

/// Code that has tagged loads, `inner` or `retire` already, or a kernel with no prologue, is left as it is.
pub fn restyle(graph: &Graph, code: &mut Code, member: &Member, rng: &mut Rng) {
    let styled = [Opcode::Pickup, Opcode::Refuse, Opcode::Inner, Opcode::Retire];
    let is_own_prologue = |ebb: &Ebb| match ebb.start {
        Start::Kernel(header) => code.ebbs.values().all(|other| other.start != Start::Block(header)),
        _ => false,
    };
    if code.ebbs.values().flat_map(ops_of).any(|placed| styled.contains(&placed.op.opcode()))
        || code.ebbs.values().any(is_own_prologue)
    {
        return;
    }
    let mut restyler = Restyler { graph, member, rng };
    let inherited = timeline::inherited(graph, code, member);
    for id in code.ebbs.keys() {
        restyler.nest_loop(code, id, &inherited);
    }
    for (id, ebb) in &mut code.ebbs {
        let mut timeline = Timeline::new(graph, member, ebb, inherited[id]);
        edit(ebb, |instructions| {
            restyler.tag_loads(instructions, &mut timeline);
            restyler.state_drops(instructions, &timeline);
        });
    }
}

fn ops_of(ebb: &Ebb) -> impl Iterator<Item = &Placed<Name, Claim>> {
    ebb.bundles.iter().flat_map(Bundle::ops)
}

fn edit(ebb: &mut Ebb, change: impl FnOnce(&mut [Ops])) {
    let mut instructions: Vec<Ops> = ebb.bundles.drain(..).map(Bundle::into_ops).collect();
    change(&mut instructions);
    ebb.bundles.extend(instructions.into_iter().map(Bundle::new));
}

fn upkeep(slot: Slot, op: CodeOp) -> Placed<Name, Claim> {
    let note = Claim::new(Role::Upkeep);
    Placed { slot, op, note }
}

impl Restyler<'_> {
    /// Where `op` could start beside `others`.
    fn free_slots<'o>(
        &self,
        op: &CodeOp,
        others: impl IntoIterator<Item = &'o Placed<Name, Claim>>,
    ) -> Vec<Slot> {
        let length = slots_needed(op, self.member);
        let taken = (others.into_iter().filter(|other| other.op.slot_kind() == op.slot_kind()))
            .map(|other| SlotSet::gang(other.slot, slots_needed(&other.op, self.member)))
            .fold(SlotSet::default(), SlotSet::union);
        let starts = self.member.gang_starts(op.opcode().row().unit, length).iter();
        starts.filter(|&slot| SlotSet::gang(slot, length).intersection(taken).is_empty()).collect()
    }

    fn any_free_slot(&mut self, op: &CodeOp, others: &Ops) -> Option<Slot> {
        let free = self.free_slots(op, others);
        self.rng.choice(free)
    }

    /// Whether `op` can take the place of the op at `index`.
    fn can_replace(&self, ops: &[Placed<Name, Claim>], index: usize, op: &CodeOp) -> bool {
        self.free_slots(op, ops[..index].iter().chain(&ops[index + 1..])).contains(&ops[index].slot)
    }
}
