//! `inner` and `leave` around an EBB that branches to itself.

use cranelift_entity::{EntityRef, SecondaryMap};
use millsim_members::bundle::{List, Placed, Target};
use millsim_members::program::EbbId;
use millsim_members::{BeltPosition, Op};
use millsim_specializer::code::{Claim, Code, Role, Start};
use millsim_specializer::graph::Name;

use super::{Restyler, edit, ops_of};
use crate::random::chance;

fn target_of(placed: &Placed<Name, Claim>) -> Option<EbbId> {
    let (Op::Br { target, .. } | Op::Inner { target, .. } | Op::Leave { target, .. }) = placed.op else {
        return None;
    };
    if let Target::Direct(Name::Ebb(target)) = target { Some(target) } else { None }
}

impl Restyler<'_> {
    /// Makes every way in an `inner` and every way out a `leave`, or changes nothing.
    pub(super) fn nest_loop(
        &mut self,
        code: &mut Code,
        body: EbbId,
        inherited: &SecondaryMap<EbbId, usize>,
    ) -> Option<()> {
        let jumps = |placed: &Placed<_, _>| matches!(placed.op, Op::Br { target: Target::Belt(_), .. });
        let is_loop = ops_of(&code.ebbs[body]).any(|placed| target_of(placed) == Some(body));
        if !is_loop || ops_of(&code.ebbs[body]).any(jumps) || !chance(self.rng, 80) {
            return None;
        }
        let mut changes = Vec::new();
        for (id, ebb) in &code.ebbs {
            for (instruction, bundle) in ebb.bundles.iter().enumerate() {
                let mut ops = bundle.ops().to_vec();
                for index in 0..ops.len() {
                    let Some(to) = target_of(&ops[index]).filter(|&to| (to == body) != (id == body)) else {
                        continue;
                    };
                    // Nothing in flight crosses either op.
                    let crossing =
                        self.crossing(code, &ops[index], to, to == body).filter(|_| inherited[to] == 0)?;
                    self.can_replace(&ops, index, &crossing.op).then(|| ops[index] = crossing)?;
                    changes.push((id, instruction, ops.clone()));
                }
            }
        }
        for (id, instruction, ops) in changes {
            edit(&mut code.ebbs[id], |instructions| instructions[instruction] = ops);
        }
        Some(())
    }

    /// The `inner` or the `leave` that does what a branch does.
    fn crossing(
        &self,
        code: &Code,
        branch: &Placed<Name, Claim>,
        to: EbbId,
        enters: bool,
    ) -> Option<Placed<Name, Claim>> {
        let Op::Br { guard, target, list } = branch.op.clone() else { return None };
        let mut note = branch.note.clone();
        let list = list.or_else(|| self.spell_out(code, &mut note, to))?;
        let op = match (enters, guard) {
            (true, None) => Op::Inner { target, list },
            (true, Some(_)) => return None,
            (false, _) => Op::Leave { guard, target, list },
        };
        Some(Placed { slot: branch.slot, op, note })
    }

    /// A list that leaves in place what a branch without one brings to `to`. Its values join the claim.
    fn spell_out(&self, code: &Code, claim: &mut Claim, to: EbbId) -> Option<List<BeltPosition>> {
        let Role::Edge(block, edge) = claim.role else { return None };
        let (edge, ebb) = (self.graph.edges(block)[edge.index()], &code.ebbs[to]);
        let parameters = match ebb.start {
            Start::Block(block) | Start::Kernel(block) => &self.graph.blocks[block].parameters[..],
            Start::Edge(..) => &[],
        };
        let mut list = List::new();
        // A position that holds nothing of use gets a copy of the next that does.
        for (position, value) in ebb.entry.iter().enumerate().filter_map(|(at, value)| Some((at, (*value)?)))
        {
            let parameter = parameters.iter().position(|&parameter| parameter == value);
            while list.len() <= position {
                list.push(BeltPosition(position as u8));
                claim.reads.push(parameter.map_or(value, |index| edge.arguments[index]));
            }
        }
        Some(list)
    }
}
