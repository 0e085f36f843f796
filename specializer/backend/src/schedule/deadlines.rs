//! Gives each node of a trace a deadline, and from that its rank.

use cranelift_entity::SecondaryMap;
use millsim_members::ops::{SlotKind, Unit};
use millsim_module::cfg::table;

use super::Problem;
use super::trace::{Dependence, Node, NodeId, Task, Trace};
use crate::priority::Candidate;
use crate::timing::Time;

/// An exit that is taken less often than this is in no hurry of its own.
const NOTABLE: f32 = 0.1;

/// The least distance from one node's issue to the other's.
fn distance(first: &Node, dependence: &Dependence, second: &Node) -> Time {
    first.offset(dependence.from) + dependence.delay - second.offset(dependence.to)
}

pub fn set(trace: &mut Trace, problem: Problem) {
    let nodes = &mut trace.nodes;
    // Every dependence can now be made to raise `earliest`, which stays a true lower bound.
    for id in nodes.keys() {
        for index in 0..nodes[id].successors.len() {
            let dependence = nodes[id].successors[index];
            let earliest = nodes[id].earliest + distance(&nodes[id], &dependence, &nodes[dependence.node]);
            nodes[dependence.node].earliest = nodes[dependence.node].earliest.max(earliest);
        }
    }
    let last = nodes.last().map(|(last, _)| last).expect("a trace ends in an exit");
    for id in nodes.keys().rev() {
        if nodes[id].exit().is_some() {
            continue;
        }
        nodes[id].needed_by =
            nodes[id].successors.iter().map(|to| nodes[to.node].needed_by).min().unwrap_or(last);
    }
    let crowding = crowding(trace, problem);
    let nodes = &mut trace.nodes;
    for id in nodes.keys().rev() {
        let node = &nodes[id];
        let own = node
            .exit()
            .filter(|exit| id == last || exit.chance >= NOTABLE)
            .map(|_| node.earliest.max(crowding[id]));
        let onward =
            node.successors.iter().map(|to| nodes[to.node].deadline - distance(node, to, &nodes[to.node]));
        nodes[id].deadline = onward.chain(own).min().unwrap_or(nodes[last].deadline);
        let Node { earliest, deadline, latency, ref successors, .. } = nodes[id];
        let candidate = Candidate {
            position: id.as_u32() as i32,
            earliest,
            deadline,
            latency,
            successors: successors.len() as i32,
        };
        nodes[id].rank = problem.facts.options.priority.rank(&candidate);
    }
}

/// For each exit, the first instruction that it can be in, if slots were all that mattered.
fn crowding(trace: &Trace, problem: Problem) -> SecondaryMap<NodeId, Time> {
    const UNITS: [Unit; 3] = [Unit::Alu, Unit::LoadStore, Unit::Control];
    let mut counts: SecondaryMap<NodeId, [u32; UNITS.len()]> = table(trace.nodes.len());
    for node in trace.nodes.values() {
        let unit = match node.task {
            Task::Inst(inst) if problem.graph.insts[inst].alternative.is_some() => continue,
            Task::Inst(inst) => problem.graph.insts[inst].op.opcode().row().unit,
            Task::Put(..) => continue,
            Task::Exit(_) => Unit::Control,
        };
        let unit = if unit.slot_kind() == SlotKind::Exu { Unit::Alu } else { unit };
        if let Some(index) = UNITS.iter().position(|&counted| counted == unit) {
            counts[node.needed_by][index] += 1;
        }
    }
    let mut totals = [0; UNITS.len()];
    let mut crowding = table(trace.nodes.len());
    for (exit, _) in trace.nodes.iter().filter(|(_, node)| node.exit().is_some()) {
        for ((total, count), unit) in totals.iter_mut().zip(counts[exit]).zip(UNITS) {
            *total += count;
            crowding[exit] =
                (total.div_ceil(problem.member.slots_with(unit).len()) as Time - 1).max(crowding[exit]);
        }
    }
    crowding
}
