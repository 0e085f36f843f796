//! Moves the loads that open a loop's header up into the blocks before it.
//!
//! Nothing is in flight across a join, so a block that starts with a load starts with a wait. In each
//! predecessor the load can overlap other work, and its result arrives as a parameter. This
//! overlaps iterations that cannot be pipelined, such as an interpreter's.

use cranelift_entity::SecondaryMap;
use millsim_members::Member;
use millsim_members::ops::Unit;
use millsim_module::cfg::Cfg;
use millsim_module::{Block, Function, Inst, Operation, Terminator, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::loops::Loops;
use crate::analysis::{frequency, has_short_belt};

/// The most loads that move out of one header, and the most ops that make their addresses.
const MOST_LOADS: usize = 3;
const MOST_WORK: usize = 1;
/// A header must run this often, in a call of its function, for each inst that is copied.
const WORTH: f32 = 0.06;

pub fn run(function: &mut Function, member: &Member) -> bool {
    // On a short belt, two more values in the list cost more than the wait.
    if has_short_belt(member) {
        return false;
    }
    let cfg = function.empty_unreachable_blocks();
    if !cfg.has_cycle() {
        return false;
    }
    let loops = Loops::of(&cfg);
    let often = frequency::estimate(&cfg, &loops, |block| &function.blocks[block].terminator);
    let mut resists_pipelining: SecondaryMap<Block, bool> = SecondaryMap::new();
    for &block in &cfg.order {
        let data = &function.blocks[block];
        if let Some(header) = loops.around(block).next() {
            resists_pipelining[header] |= matches!(data.terminator, Terminator::Jump { .. })
                || (block != header && cfg.predecessors[block].len() > 1)
                || data.insts.iter().any(|inst| matches!(inst.operation, Operation::Call { .. }));
        }
    }
    let mut changed = false;
    for &join in cfg.order.iter().rev().filter(|&&block| cfg.predecessors[block].len() > 1) {
        let plain = |&from: &Block| {
            matches!(function.blocks[from].terminator, Terminator::Br(_) | Terminator::Branch { .. })
        };
        if loops.is_header(join)
            && !loops.has_inner(join)
            && resists_pipelining[join]
            && cfg.predecessors[join].iter().all(plain)
        {
            let moving = opening(&function.blocks[join].insts);
            if !moving.is_empty()
                && often[join] >= WORTH * (moving.len() * (cfg.predecessors[join].len() - 1)) as f32
            {
                move_up(function, &cfg, join, &moving);
                changed = true;
            }
        }
    }
    changed
}

/// The loads before a block's first effect and the insts that they depend on, in order. There are none if the
/// block would be left waiting for other loads anyway, or its predecessors for the addresses.
fn opening(insts: &[Inst]) -> Vec<usize> {
    let is_fixed = |inst: &Inst| inst.operation.has_effect() || matches!(inst.operation, Operation::Read(_));
    let movable = insts.iter().position(is_fixed).unwrap_or(insts.len());
    let mut needed: FxHashSet<Value> = FxHashSet::default();
    let (mut chosen, mut loads, mut work) = (Vec::new(), 0, 0);
    for (index, inst) in insts[..movable].iter().enumerate().rev() {
        match inst.operation {
            Operation::Load { .. } => loads += 1,
            _ if !inst.results.iter().any(|result| needed.contains(result)) => continue,
            Operation::Compute { opcode, .. } if !matches!(opcode.row().unit, Unit::Alu | Unit::Shift) => {
                return Vec::new();
            }
            Operation::Compute { .. } | Operation::Lea(_) | Operation::Pick { .. } => work += 1,
            _ => {}
        }
        inst.operation.each_operand(|&value| _ = needed.insert(value));
        chosen.push(index);
    }
    chosen.reverse();
    if loads <= MOST_LOADS && work <= MOST_WORK { chosen } else { Vec::new() }
}

/// Only the loads leave the join. What made their addresses stays too, and goes if nothing else wants it.
fn move_up(function: &mut Function, cfg: &Cfg, join: Block, moving: &[usize]) {
    let insts: Vec<Inst> = moving.iter().map(|&index| function.blocks[join].insts[index].clone()).collect();
    let is_load = |inst: &Inst| matches!(inst.operation, Operation::Load { .. });
    let loaded: Vec<Value> = insts.iter().filter(|inst| is_load(inst)).map(|inst| inst.results[0]).collect();
    let parameters = function.blocks[join].parameters.clone();
    function.blocks[join].insts.retain(|inst| !(is_load(inst) && loaded.contains(&inst.results[0])));
    function.blocks[join].parameters.extend(&loaded);

    let mut sources = cfg.predecessors[join].clone();
    sources.sort_unstable();
    sources.dedup();
    for from in sources {
        let mut terminator = std::mem::take(&mut function.blocks[from].terminator);
        terminator.each_edge_mut(|edge| {
            if edge.target != join {
                return;
            }
            let mut renamed: FxHashMap<Value, Value> =
                parameters.iter().copied().zip(edge.arguments.iter().copied()).collect();
            for mut inst in insts.iter().cloned() {
                inst.operation
                    .each_operand_mut(|value| *value = renamed.get(value).copied().unwrap_or(*value));
                for result in &mut inst.results {
                    let copy = function.values.push(function.values[*result].clone());
                    renamed.insert(std::mem::replace(result, copy), copy);
                }
                function.blocks[from].insts.push(inst);
            }
            edge.arguments.extend(loaded.iter().map(|value| renamed[value]));
        });
        function.blocks[from].terminator = terminator;
    }
}
