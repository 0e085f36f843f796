//! Tests one bit by shifting it down, since only bit 0 of a predicate counts.

use cranelift_entity::SecondaryMap;
use millsim_members::Opcode;
use millsim_module::{Builder, Function, Operation, Terminator, Value};

/// Rewrites `neq(and(x, bit), 0)` and its opposite where they serve only as predicates. What it leaves is for
/// `tidy` to fold into the predicates' senses.
pub fn shift_tests(function: &mut Function) -> bool {
    // Of the constants, only 0 and the powers of two matter: `Some(None)` and `Some(Some(bit))`.
    let mut constants: SecondaryMap<Value, Option<Option<u8>>> = function.value_table();
    let mut masks: SecondaryMap<Value, Option<(Value, Value)>> = function.value_table();
    let mut uses: SecondaryMap<Value, u32> = function.value_table();
    for block in function.blocks.values() {
        for inst in &block.insts {
            inst.operation.each_operand(|&value| uses[value] += 1);
            match inst.operation {
                Operation::Con(bits) if bits.count_ones() <= 1 => {
                    constants[inst.results[0]] = Some(bits.checked_ilog2().map(|bit| bit as u8))
                }
                Operation::Compute { opcode: Opcode::And, condition: None, ref operands } => {
                    masks[inst.results[0]] = Some((operands[0], operands[1]));
                }
                Operation::Pick { selector, .. } => uses[selector] -= 1,
                Operation::Store { guard: Some(guard), .. } => uses[guard.predicate] -= 1,
                _ => {}
            }
        }
        block.terminator.each_operand(|&value| uses[value] += 1);
        if let Terminator::Branch { predicate, .. } = block.terminator {
            uses[predicate] -= 1;
        }
    }
    let tested_bit = |operation: &Operation, result: Option<&Value>| {
        let Operation::Compute { opcode: opcode @ (Opcode::Eql | Opcode::Neq), condition: None, operands } =
            operation
        else {
            return None;
        };
        let (value, mask) = masks[operands[0]]?;
        let bit = constants[mask].flatten().filter(|_| constants[operands[1]] == Some(None))?;
        (uses[*result?] == 0 && uses[operands[0]] == 1).then_some((*opcode, value, bit))
    };
    let mut changed = false;
    for block in function.blocks.keys() {
        if !function.blocks[block]
            .insts
            .iter()
            .any(|inst| tested_bit(&inst.operation, inst.results.first()).is_some())
        {
            continue;
        }
        let insts = std::mem::take(&mut function.blocks[block].insts);
        let mut builder = Builder::new(function, block);
        for inst in insts {
            builder.place = inst.place;
            let test = tested_bit(&inst.operation, inst.results.first());
            let operation = match test.filter(|&(_, value, _)| {
                builder.ty(value).is_scalar() && builder.ty(value).width().bytes() <= 8
            }) {
                Some((opcode, value, bit)) => {
                    changed = true;
                    let shifted = builder.with_constant(Opcode::Shiftru, value, bit.into());
                    let flip = builder.con(builder.ty(value), (opcode == Opcode::Eql).into());
                    Operation::Compute {
                        opcode: Opcode::Xor,
                        condition: None,
                        operands: [shifted, flip][..].into(),
                    }
                }
                None => inst.operation,
            };
            builder.define(operation, inst.results);
        }
    }
    changed
}
