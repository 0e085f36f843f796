//! Turns a predicated call into a branch around a plain one, where the member cannot hold it in one op.

use millsim_members::bundle::{Guard, Returns, Sense, Target};
use millsim_members::encoding::slots_needed;
use millsim_members::ops::Unit;
use millsim_members::{Member, Op};
use millsim_module::graph::Test;
use millsim_module::{Block, Builder, Callee, Edge, Function, Inst, Operation, Terminator, Value};

pub fn expand(function: &mut Function, member: &Member) {
    for block in function.blocks.keys() {
        // Last first, so that no inst moves twice.
        for at in (0..function.blocks[block].insts.len()).rev() {
            if !fits(function, &function.blocks[block].insts[at], member) {
                branch_around(function, block, at);
            }
        }
    }
}

fn fits(function: &Function, inst: &Inst, member: &Member) -> bool {
    let Operation::Call { guard: Some(_), callee, arguments, .. } = &inst.operation else { return true };
    let shapes = inst.results.iter().map(|&result| function.ty(result).shape(member.widest_operand));
    let op = Op::Call {
        target: if matches!(callee, Callee::Direct(_)) { Target::Direct(()) } else { Target::Belt(()) },
        arguments: arguments.iter().take(member.list_limit()).map(|_| ()).collect(),
        returns: Returns::Guarded(Guard { sense: Sense::True, predicate: () }, shapes.collect()),
    };
    // Results that come back through the window cannot be None.
    inst.results.len() <= member.list_limit()
        && !member.gang_starts(Unit::Control, slots_needed(&op, member)).is_empty()
}

fn branch_around(function: &mut Function, block: Block, at: usize) {
    let (calling, rest) = (function.add_block(&[]), function.add_block(&[]));
    let mut after = function.blocks[block].insts.split_off(at);
    let Inst { mut operation, results, place } = after.remove(0);
    let Operation::Call { guard, .. } = &mut operation else { unreachable!("only a call can fail to fit") };
    let Guard { sense, predicate } = guard.take().expect("only a predicated call can fail to fit");
    let types = function.types(&results);
    function.blocks[rest].parameters = results.to_vec();
    function.blocks[rest].insts = after;
    function.blocks[rest].terminator = std::mem::take(&mut function.blocks[block].terminator);
    function.blocks[rest].place = function.blocks[block].place;

    let mut builder = Builder { function, block, place };
    let nones: Vec<Value> = types.iter().map(|&ty| builder.value(Operation::None, ty)).collect();
    let edges = [Edge::new(calling, []), Edge::new(rest, nones)];
    builder.terminate(Terminator::Branch { test: Test::Exactly(sense), predicate, edges });
    builder.block = calling;
    let returned = builder.push(operation, &types);
    builder.terminate(Terminator::Br(Edge::new(rest, returned)));
}
