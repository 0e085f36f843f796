//! When the op-phase results of an EBB drop, and in what order.

use cranelift_entity::SecondaryMap;
use millsim_members::bundle::{Deferral, Placed, Target};
use millsim_members::ops::SlotKind;
use millsim_members::program::EbbId;
use millsim_members::{Member, Op, Shape, Slot};
use millsim_specializer::code::{Claim, Code, Ebb};
use millsim_specializer::graph::{Graph, Name};

/// Results that are due together drop in this order: by latency, exu before flow, and by slot.
pub type Rank = (u32, SlotKind, Slot);

pub struct Timeline {
    /// The first so many instructions may also get results from earlier EBBs, which are not listed here.
    pub inherited: usize,
    /// What drops in each instruction, in order. It goes on past the EBB's end while results are in flight.
    pub drops: Vec<Vec<(Rank, Shape)>>,
    /// The retire stations in use in each instruction.
    pub stations: Vec<u32>,
    /// For each instruction, how many more pass before all that has been issued has dropped.
    outstanding: Vec<usize>,
}

impl Timeline {
    pub fn new(graph: &Graph, member: &Member, ebb: &Ebb, inherited: usize) -> Self {
        let length = ebb.bundles.len();
        let (mut drops, mut stations) = (vec![Vec::new(); length], vec![0; length]);
        let (mut outstanding, mut settled) = (Vec::new(), inherited);
        for (now, bundle) in ebb.bundles.iter().enumerate() {
            for placed in bundle.ops() {
                let Some(latency) = latency(graph, member, placed) else { continue };
                let (rank, end) = ((latency, placed.op.slot_kind(), placed.slot), now + latency as usize);
                settled = settled.max(end);
                drops.resize(drops.len().max(end), Vec::new());
                drops[end - 1]
                    .extend(placed.note.drops.iter().map(|&value| (rank, graph.values[value].shape)));
                if matches!(placed.op, Op::Load { .. } | Op::Exfill { .. }) {
                    stations[now..end.min(length)].iter_mut().for_each(|held| *held += 1);
                }
            }
            outstanding.push(settled.saturating_sub(now + 1));
        }
        drops.iter_mut().for_each(|results| results.sort_by_key(|&(rank, _)| rank));
        Self { inherited, drops, stations, outstanding }
    }
}

fn latency(graph: &Graph, member: &Member, placed: &Placed<Name, Claim>) -> Option<u32> {
    match placed.op {
        Op::Compute { computation, .. } => {
            member.latency_of(computation.row().timing, graph.values[placed.note.reads[0]].shape.width())
        }
        Op::Lea(_) | Op::Alloca(_) => Some(member.latency.lea),
        Op::Load { deferral: Deferral::Delay(delay), .. } => Some(delay.into()),
        Op::Exfill { .. } => Some(member.latency.d1),
        _ => None,
    }
}

/// For each EBB, in how many of its first instructions a result from before it may drop.
pub fn inherited(graph: &Graph, code: &Code, member: &Member) -> SecondaryMap<EbbId, usize> {
    let mut inherited = SecondaryMap::new();
    let mut pending: Vec<EbbId> = code.ebbs.keys().collect();
    while let Some(id) = pending.pop() {
        let timeline = Timeline::new(graph, member, &code.ebbs[id], inherited[id]);
        for (bundle, outstanding) in code.ebbs[id].bundles.iter().zip(timeline.outstanding) {
            for placed in bundle.ops() {
                let targets = match placed.op {
                    Op::Br { target: Target::Direct(Name::Ebb(target)), .. } => vec![target],
                    Op::Br { .. } => code.ebbs.keys().collect(),
                    _ => continue,
                };
                for target in targets {
                    if inherited[target] < outstanding {
                        inherited[target] = outstanding;
                        pending.push(target);
                    }
                }
            }
        }
    }
    inherited
}
