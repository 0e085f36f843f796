//! Chooses the width in which each `i1` is held.
//!
//! A comparison gives 0 or 1 in the width of its operands, and a predicate may have any width. So a flag stays in
//! the width that it was born in, and is converted only where it meets a flag of another width or leaves the function.

use cranelift_entity::SecondaryMap;
use millsim_members::Width;

use crate::ir::*;

#[derive(Default)]
pub struct Flags {
    widths: SecondaryMap<Local, Option<Width>>,
    /// Whether anything looks at more than bit 0.
    is_data: SecondaryMap<Local, bool>,
}

/// The width that holds an integer of so many bits.
pub fn width_for(bits: u32) -> Width {
    Width::from_bytes(bits.div_ceil(8).next_power_of_two()).unwrap_or(Width::Q)
}

impl Flags {
    pub fn choose(context: &Context, function: &Function, order: &[BlockId]) -> Flags {
        let mut flags = Flags::default();
        let bits = |value: Value| context.types.scalar_bits(context.type_of(function, value));
        for block in order.iter().map(|&block| &function.blocks[block]) {
            for &param in &block.params {
                flags.widths[param].get_or_insert(Width::B);
            }
            for inst in &block.insts {
                let data = &inst.args[usize::from(inst.op == Op::Select)..];
                data.iter().filter_map(|arg| arg.local()).for_each(|local| flags.is_data[local] = true);
                let Some(&flag) = inst.results.last().filter(|&&result| bits(Value::Local(result)) == 1)
                else {
                    continue;
                };
                let source = match inst.op {
                    Op::Call(_) | Op::Load(_) => None,
                    Op::InsertLane | Op::ExtractLane | Op::Shuffle(_) => data.first(),
                    _ => data.iter().rfind(|arg| arg.local().is_some()).or(data.first()),
                };
                let width = source.map(|&source| match bits(source) {
                    1 => source.local().map_or(Width::B, |local| flags.width(local)),
                    bits => width_for(bits).min(Width::D),
                });
                flags.widths[flag] = width.or(Some(Width::B));
            }
            let tested = usize::from(matches!(block.exit.kind, ExitKind::Branch));
            block
                .exit
                .values()
                .skip(tested)
                .filter_map(Value::local)
                .for_each(|local| flags.is_data[local] = true);
            for edge in &block.exit.edges {
                for (&param, arg) in function.blocks[edge.target].params.iter().zip(&edge.args) {
                    flags.widths[param] =
                        flags.widths[param].or(arg.local().and_then(|local| flags.widths[local]));
                }
            }
        }
        flags
    }

    pub fn width(&self, flag: Local) -> Width {
        self.widths[flag].unwrap_or(Width::B)
    }

    pub fn is_only_tested(&self, flag: Local) -> bool {
        !self.is_data[flag]
    }
}
