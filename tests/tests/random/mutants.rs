//! Breaks real schedules at random. Whatever the checker still accepts must still run right.

use std::cell::RefCell;

use cranelift_entity::EntityRef;
use fastrand::Rng;
use millsim_members::bundle::{Bundle, Deferral, Placed, Target};
use millsim_members::program::{EbbId, RoutineId};
use millsim_members::{BeltPosition, Member, Op, Slot, encoding};
use millsim_specializer::check::{CheckError, check};
use millsim_specializer::code::{Claim, Code, Role, Start};
use millsim_specializer::graph::{Graph, Name};
use millsim_specializer::{Options, Prepared, specialize};

use crate::{for_each_module, routines, simulate};

type Ops = Vec<Placed<Name, Claim>>;

const MUTANTS_PER_MODULE: usize = 56;
const REPAIRS: usize = 12;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Mutation {
    Position,
    Field,
    Slot,
    Delete,
    Move,
    Shorten,
    Lengthen,
    /// Has an op work for another iteration. The repairs then give it that iteration's operands.
    Iteration,
}

impl Mutation {
    const ALL: [Self; 8] = [
        Self::Position,
        Self::Field,
        Self::Slot,
        Self::Delete,
        Self::Move,
        Self::Shorten,
        Self::Lengthen,
        Self::Iteration,
    ];

    /// Changes one EBB, unless the place that it draws does not suit it.
    fn apply(self, ebb: &mut Vec<Ops>, ebbs: usize, member: &Member, rng: &mut Rng) -> Option<()> {
        let at = rng.usize(..ebb.len());
        let chosen = rng.choice(0..ebb[at].len());
        match self {
            Self::Position => {
                let op = &mut ebb[at][chosen?].op;
                let operand = rng.choice(0..op.operands().len())?;
                let moved = (u32::from(op.operands()[operand].0) + rng.u32(1..member.belt)) % member.belt;
                set_operand(op, operand, BeltPosition(moved as u8));
            }
            Self::Field => change_field(&mut ebb[at][chosen?].op, ebbs, member, rng)?,
            Self::Slot => {
                let (kind, old) = (ebb[at][chosen?].op.slot_kind(), ebb[at][chosen?].slot);
                let new = Some(Slot(rng.u32(..member.slot_count(kind)) as u8)).filter(|&new| new != old)?;
                let other =
                    ebb[at].iter_mut().find(|other| other.op.slot_kind() == kind && other.slot == new);
                other.into_iter().for_each(|other| other.slot = old);
                ebb[at][chosen?].slot = new;
            }
            Self::Delete => drop(ebb[at].remove(chosen?)),
            Self::Move => {
                let to = at.checked_add_signed(rng.isize(-3..=3)).filter(|&to| to != at && to < ebb.len())?;
                let mut placed = ebb[at].remove(chosen?);
                let kind = placed.op.slot_kind();
                let is_free =
                    |slot: &Slot| !ebb[to].iter().any(|op| op.op.slot_kind() == kind && op.slot == *slot);
                placed.slot = member.slots_with(placed.op.opcode().row().unit).iter().find(is_free)?;
                ebb[to].push(placed);
            }
            Self::Shorten => drop(ebb.remove(Some(at).filter(|_| chosen.is_none())?)),
            Self::Lengthen => ebb.insert(at, Ops::new()),
            Self::Iteration => {
                let note = &mut ebb[at][chosen?].note;
                let ahead = note.ahead.checked_add_signed(if rng.bool() { 1 } else { -1 });
                note.ahead = ahead.filter(|_| matches!(note.role, Role::Inst(_) | Role::Edge(..)))?;
            }
        }
        Some(())
    }
}

fn set_operand(op: &mut Op<BeltPosition, Name>, operand: usize, position: BeltPosition) {
    let mut numbers = 0..;
    *op = op.map(|&old| if numbers.next() == Some(operand) { position } else { old }, |&name| name);
}

fn change_field(op: &mut Op<BeltPosition, Name>, ebbs: usize, member: &Member, rng: &mut Rng) -> Option<()> {
    let old = op.clone();
    match op {
        Op::Load { address, .. } | Op::Store { address, .. } if rng.bool() => {
            address.offset = address.offset.wrapping_add(rng.choice([-1, 1])? << rng.u32(..5));
        }
        Op::Load { deferral: Deferral::Delay(delay), .. } => {
            *delay = delay.saturating_add_signed(rng.i8(-2..=4))
        }
        Op::Spill { offset, .. } | Op::Fill { offset, .. } | Op::Scratchf(offset) => {
            *offset = offset.saturating_add_signed(rng.i32(-8..=8));
        }
        Op::Exspill { offset, .. } | Op::Exfill { offset, .. } => *offset ^= 1 << rng.u32(..6),
        Op::Rescue(mask) => *mask ^= 1 << rng.u32(..member.belt),
        Op::Br { guard: Some(guard), .. } | Op::Retn { guard: Some(guard), .. } if rng.bool() => {
            guard.sense = guard.sense.opposite();
        }
        Op::Br { target: Target::Direct(target), .. } => *target = Name::Ebb(EbbId::new(rng.usize(..ebbs))),
        Op::Compute { immediate: Some(immediate), .. } => *immediate ^= 1,
        Op::Store { address, .. } | Op::Lea(address) => address.offset ^= 1,
        _ => {}
    }
    (*op != old).then_some(())
}

fn edit<T>(code: &mut Code, ebb: EbbId, change: impl FnOnce(&mut Vec<Ops>) -> T) -> T {
    let bundles = &mut code.ebbs[ebb].bundles;
    let mut ops = bundles.drain(..).map(Bundle::into_ops).collect();
    let outcome = change(&mut ops);
    bundles.extend(ops.into_iter().map(Bundle::new));
    outcome
}

/// Follows the checker's advice on where an operand is, or on an offset. Most mutants upset the numbering of
/// the belt, and only once that is mended do they try the finer rules.
fn repair(code: &mut Code, error: &CheckError) -> Option<()> {
    edit(code, error.ebb, |ebb| {
        let placed =
            ebb[error.instruction?].iter_mut().find(|op| Some((op.op.opcode(), op.slot)) == error.op)?;
        if let Op::Load { address, .. } | Op::Store { address, .. } = &mut placed.op
            && let Some(rest) = error.problem.strip_prefix("its offset is ")
        {
            address.offset = rest.rsplit_once(' ')?.1.parse().ok()?;
            return Some(());
        }
        let (wrong, rest) = error.problem.strip_prefix('b')?.split_once(" holds ")?;
        let (wrong, right) = (wrong.parse().ok()?, rest.rsplit_once("; it is at b")?.1.parse().ok()?);
        let operand = placed.op.operands().iter().position(|&position| position == BeltPosition(wrong))?;
        set_operand(&mut placed.op, operand, BeltPosition(right));
        Some(())
    })
}

/// The prologues and the kernels.
fn pipelined(code: &Code) -> impl Iterator<Item = EbbId> {
    code.ebbs.keys().filter(|&ebb| match code.ebbs[ebb].start {
        Start::Block(block) => code.ebbs.values().any(|other| other.start == Start::Kernel(block)),
        start => matches!(start, Start::Kernel(_)),
    })
}

fn is_accepted(graph: &Graph, mutant: &mut Code, member: &Member, repairs: usize) -> bool {
    for _ in 0..=repairs {
        match check(graph, mutant, member) {
            Ok(()) => return true,
            Err(error) if repair(mutant, &error).is_none() => break,
            Err(_) => {}
        }
    }
    false
}

#[test]
fn mutants_that_the_checker_accepts_run_right() {
    let verdicts = RefCell::new(Vec::new());
    for_each_module(crate::seeds(48), |seed, module, member, expected| {
        let rng = &mut Rng::with_seed(seed);
        let program =
            specialize(module, member, routines(), &Options::default()).map_err(|e| e.to_string())?;
        let options = millsim_specializer::Options::default();
        let prepared =
            Prepared::new(module, member, routines(), &options).map_err(|error| error.to_string())?;
        let is_own = |&id: &RoutineId| !program.routines[id].name.starts_with("__mill");
        let own = program.routines.keys().filter(is_own);
        let mut schedules: Vec<_> = own.map(|id| (id, prepared.schedule(id).unwrap())).collect();
        // Claims about the belt on entry would give many mutants away before any op is looked at.
        schedules
            .iter_mut()
            .flat_map(|(_, (_, code))| code.ebbs.values_mut())
            .for_each(|ebb| ebb.entry.clear());

        let loops =
            schedules.iter().flat_map(|own @ (_, (_, code))| pipelined(code).map(move |ebb| (own, ebb)));
        let loops: Vec<_> = loops.collect();

        for mutation in Mutation::ALL.into_iter().cycle().take(MUTANTS_PER_MODULE) {
            // Few EBBs are pipelined, and they have the most rules.
            let in_loop = mutation == Mutation::Iteration || (rng.bool() && !loops.is_empty());
            let made = (0..20).find_map(|_| {
                let ((id, (graph, code)), ebb) = if in_loop {
                    *rng.choice(&loops)?
                } else {
                    let own @ (_, (_, code)) = rng.choice(&schedules)?;
                    (own, EbbId::new(rng.usize(..code.ebbs.len())))
                };
                let mut mutant = code.clone();
                edit(&mut mutant, ebb, |ops| mutation.apply(ops, code.ebbs.len(), member, rng))?;
                Some((id, graph, mutant, ebb))
            });
            let Some((id, graph, mut mutant, ebb)) = made else { continue };
            let repairs = if mutation == Mutation::Position { 0 } else { REPAIRS };
            let accepted = is_accepted(graph, &mut mutant, member, repairs);
            verdicts.borrow_mut().push((mutation, accepted));
            if accepted {
                let mut program = program.clone();
                program.routines[*id] = prepared.emit(*id, graph, mutant);
                let what = format!("{mutation:?} in {ebb} of `{}`", program.routines[*id].name);
                let image = encoding::link(&program, member).map_err(|error| format!("{what}: {error}"))?;
                simulate(&image, member, seed).expect(expected, &what)?;
            }
        }
        Ok(())
    });

    let verdicts = verdicts.into_inner();
    let count =
        |mutation, accepted| verdicts.iter().filter(|&&verdict| verdict == (mutation, accepted)).count();
    for mutation in Mutation::ALL {
        println!("{mutation:?}: {} refused, {} accepted", count(mutation, false), count(mutation, true));
    }
    assert!(count(Mutation::Position, false) > 10 * count(Mutation::Position, true));
    assert!(count(Mutation::Iteration, false) > 0, "no module has a pipelined loop");
    assert!(verdicts.iter().any(|&(_, accepted)| accepted), "no mutant reached the machine");
}
