//! Moves what does not change out of loops.
//!
//! Computing has no effect and a bad load is only a NaR, so an op may run before its loop even if the loop
//! would not have reached it. Constants and addresses of objects stay, since they cost less to make again
//! than to keep.

use cranelift_entity::SecondaryMap;
use millsim_module::graph::AliasClass;
use millsim_module::{Access, Address, Block, Function, Inst, Operation, Value};
use smallvec::{SmallVec, smallvec};

use super::{cost, preheader};
use crate::analysis::frequency;
use crate::analysis::loops::Loops;

/// The most loops that an op leaves, which keeps the time linear.
const DEEPEST: usize = 4;
/// An op leaves a loop only if it runs this often for each time that the loop is entered.
const WORTH: f32 = 2.0;
/// The most ops that leave a loop, times its blocks. Each result is live in all of them.
const MOST_BURDEN: usize = 1 << 20;
/// A loop that stores to more classes than this is taken to store anywhere.
const MOST_CLASSES: usize = 8;

/// What a loop may write.
#[derive(Clone, Default)]
struct Writes {
    anything: bool,
    classes: SmallVec<[AliasClass; 2]>,
}

impl Writes {
    fn add_class(&mut self, class: AliasClass) {
        self.anything |= self.classes.len() == MOST_CLASSES;
        if !self.anything && !self.classes.contains(&class) {
            self.classes.push(class);
        }
    }

    fn disturb(&self, access: Access) -> bool {
        match access {
            Access::Plain => self.anything || !self.classes.is_empty(),
            Access::Typed(class) => self.anything || self.classes.contains(&class),
            Access::Volatile => true,
        }
    }
}

pub fn run(function: &mut Function) -> bool {
    let cfg = function.empty_unreachable_blocks();
    if !cfg.has_cycle() || preheader::catches(function) {
        return false;
    }
    let loops = Loops::of(&cfg);
    let often = frequency::estimate(&cfg, &loops, |block| &function.blocks[block].terminator);
    let writes = writes(function, &cfg.order, &loops);
    // The innermost loop in which each value is made.
    let mut homes: SecondaryMap<Value, Option<Block>> = function.value_table();
    // The ops that cost nothing to make again, and which of them makes each value.
    let mut free_ops: Vec<Operation> = Vec::new();
    let mut free: SecondaryMap<Value, Option<u32>> = function.value_table();
    let mut hoisted: SecondaryMap<Block, Vec<Inst>> = SecondaryMap::new();
    for &block in &cfg.order {
        let innermost = loops.around(block).next();
        function.blocks[block].parameters.iter().for_each(|&parameter| homes[parameter] = innermost);
        for inst in function.blocks[block].insts.iter().filter(|inst| cost::is_free(&inst.operation)) {
            free[inst.results[0]] = Some(free_ops.len() as u32);
            free_ops.push(inst.operation.clone());
        }
        if innermost.is_none() {
            continue;
        }
        let room = Vec::with_capacity(function.blocks[block].insts.len());
        for mut inst in std::mem::replace(&mut function.blocks[block].insts, room) {
            if cost::is_free(&inst.operation) {
                function.blocks[block].insts.push(inst);
                continue;
            }
            let can_leave = |&header: &Block| {
                let mut steady = match inst.operation {
                    Operation::Lea(Address { base, index: None, .. }) => free[base].is_none(),
                    Operation::Compute { .. } | Operation::Pick { .. } | Operation::Lea(_) => true,
                    Operation::Load { access, .. } => !writes[header].disturb(access),
                    _ => false,
                };
                inst.operation.each_operand(|&value| {
                    steady &= homes[value].is_none_or(|home| !loops.contains(header, home));
                });
                steady
                    && hoisted[header].len() * loops.block_count(header) < MOST_BURDEN
                    && often[block] >= WORTH * often[header] / frequency::TRIPS
            };
            let left = loops.around(block).take(DEEPEST).take_while(can_leave).last();
            let home = left.map_or(innermost, |header| loops.around(header).nth(1));
            inst.results.iter().for_each(|&result| homes[result] = home);
            let Some(header) = left else {
                function.blocks[block].insts.push(inst);
                continue;
            };
            let place = inst.place;
            inst.operation.each_operand_mut(|value| {
                if let Some(operation) = free[*value].map(|index| free_ops[index as usize].clone()) {
                    *value = function.add_value(function.ty(*value));
                    hoisted[header].push(Inst { operation, results: smallvec![*value], place });
                }
            });
            hoisted[header].push(inst);
        }
    }
    let mut changed = false;
    for (header, insts) in hoisted.iter_mut().filter(|(_, insts)| !insts.is_empty()) {
        let preheader = preheader::of(function, &cfg, &loops, header);
        function.blocks[preheader].insts.append(insts);
        changed = true;
    }
    changed
}

/// By header.
fn writes(function: &Function, order: &[Block], loops: &Loops) -> SecondaryMap<Block, Writes> {
    let mut writes: SecondaryMap<Block, Writes> = SecondaryMap::new();
    // Backward, a header comes after all of its loop.
    for &block in order.iter().rev() {
        let Some(header) = loops.around(block).next() else { continue };
        for inst in &function.blocks[block].insts {
            match inst.operation {
                Operation::Store { access: Access::Typed(class), .. } => writes[header].add_class(class),
                ref other => writes[header].anything |= other.has_effect(),
            }
        }
        if let Some(outer) = loops.around(block).nth(1).filter(|_| block == header) {
            let inner = writes[header].clone();
            writes[outer].anything |= inner.anything;
            inner.classes.into_iter().for_each(|class| writes[outer].add_class(class));
        }
    }
    writes
}
