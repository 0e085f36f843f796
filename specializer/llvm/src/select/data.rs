//! Initializers, as bytes and relocations.

use millsim_members::Width;
use millsim_members::data::Relocation;
use millsim_module::symbols::{Mutability, Reference};
use millsim_module::{Block, Data};

use super::Output;
use crate::ir::{Binary, Cast, Constant, ConstantId, Context, GlobalId, Labels, Op, Sign};

/// A global, or one of a function's labels.
type Target = (GlobalId, Option<u32>);

/// `plus - minus + addend`: all that a relocation can say.
#[derive(Clone, Copy, Default)]
struct Sum {
    plus: Option<Target>,
    minus: Option<Target>,
    addend: i128,
}

impl Sum {
    fn add(self, other: Sum) -> Option<Sum> {
        let either = |a: Option<Target>, b: Option<Target>| a.and(b).is_none().then_some(a.or(b));
        let (plus, minus) = (either(self.plus, other.plus)?, either(self.minus, other.minus)?);
        let addend = self.addend.wrapping_add(other.addend);
        Some(if plus == minus { Sum { addend, ..Sum::default() } } else { Sum { plus, minus, addend } })
    }

    fn number(self) -> Option<i128> {
        self.plus.or(self.minus).is_none().then_some(self.addend)
    }
}

impl From<i128> for Sum {
    fn from(addend: i128) -> Sum {
        Sum { addend, ..Sum::default() }
    }
}

/// Numbers are kept sign-extended from their width.
fn evaluate(context: &Context, id: ConstantId) -> Option<Sum> {
    let unused_bits =
        |id| 128u32.checked_sub(context.types.bits(context.constants.type_of(id))).filter(|&bits| bits < 128);
    let (op, args) = match &context.constants[id] {
        &Constant::Address { global, offset } => {
            return Some(Sum { plus: Some((global, None)), minus: None, addend: offset.into() });
        }
        &Constant::Label { function, number } => {
            return Some(match context.globals[function].labels {
                Labels::Blocks { .. } => Sum { plus: Some((function, Some(number))), ..Sum::default() },
                Labels::Numbers => i128::from(number).into(),
            });
        }
        Constant::Expression(op, args) => (op, args),
        _ => return context.constants.signed(&context.types, id).map(Sum::from),
    };
    let operands = args.iter().map(|&arg| evaluate(context, arg)).collect::<Option<Vec<Sum>>>()?;
    let sum = match (op, &operands[..]) {
        (Op::Cast(Cast::Resize(Sign::Unsigned)), &[sum]) => {
            let mask = (u128::MAX >> unused_bits(args[0])?) as i128;
            sum.number().map_or(sum, |number| (number & mask).into())
        }
        (Op::Cast(Cast::Resize(_) | Cast::Bits), &[sum]) => sum,
        (Op::Binary(Binary::Add), &[left, right]) => left.add(right)?,
        (Op::Binary(Binary::Sub), &[left, Sum { plus, minus, addend }]) => {
            left.add(Sum { plus: minus, minus: plus, addend: addend.wrapping_neg() })?
        }
        (Op::Binary(Binary::Mul), &[left, right]) => left.number()?.wrapping_mul(right.number()?).into(),
        (Op::Binary(Binary::Xor), &[left, right]) => (left.number()? ^ right.number()?).into(),
        (Op::Offset { bytes, scales }, [base, indices @ ..]) => {
            let step = |sum: Sum, (&index, &scale): (&Sum, &i64)| match scale {
                1 => sum.add(index),
                _ => sum.add(index.number()?.wrapping_mul(scale.into()).into()),
            };
            indices.iter().zip(scales).try_fold(base.add(i128::from(*bytes).into())?, step)?
        }
        _ => return None,
    };
    let unused = unused_bits(id)?;
    Some(Sum { addend: sum.addend << unused >> unused, ..sum })
}

pub fn address(context: &Context, id: ConstantId) -> Option<(GlobalId, i64)> {
    let sum = evaluate(context, id).filter(|sum| sum.minus.is_none())?;
    let (global, None) = sum.plus? else { return None };
    Some((global, sum.addend as i64))
}

/// The members of an aggregate, or a scalar by itself. Of an image, those that are not numbers.
pub fn members(context: &Context, id: ConstantId) -> Vec<ConstantId> {
    match &context.constants[id] {
        Constant::Members(members) => members.clone(),
        Constant::Image(image) => image.rest.iter().map(|&(_, member)| member).collect(),
        _ => vec![id],
    }
}

/// Gives `None` if some part is not a sum of addresses and numbers.
pub fn lay_out(
    context: &Context,
    output: &mut Output,
    initializer: ConstantId,
    is_constant: bool,
    align: u64,
) -> Option<Data> {
    let size = context.types.size(context.constants.type_of(initializer));
    let mut data = Data {
        mutability: if is_constant { Mutability::Constant } else { Mutability::Writable },
        size: size as u32,
        align: align as u32,
        bytes: vec![],
        relocations: vec![],
    };
    write(context, output, &mut data, 0, initializer)?;
    data.bytes.truncate(data.bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1));
    Some(data)
}

fn put(data: &mut Data, offset: u64, bytes: &[u8]) {
    if !bytes.is_empty() {
        data.bytes.resize(data.bytes.len().max(offset as usize + bytes.len()), 0);
        data.bytes[offset as usize..][..bytes.len()].iter_mut().zip(bytes).for_each(|(old, new)| *old |= new);
    }
}

fn write(context: &Context, output: &mut Output, data: &mut Data, offset: u64, id: ConstantId) -> Option<()> {
    let (types, ty) = (&context.types, context.constants.type_of(id));
    match &context.constants[id] {
        Constant::Zero => {}
        Constant::Bits(bits) => put(data, offset, bits.bytes()),
        Constant::Bytes(bytes) => put(data, offset, bytes),
        Constant::Image(image) => {
            put(data, offset, &image.bytes);
            for &(within, member) in &image.rest {
                write(context, output, data, offset + within, member)?;
            }
        }
        // Lanes that are not whole bytes are packed.
        Constant::Members(lanes) if !types.scalar_bits(ty).is_multiple_of(8) => {
            let width = u64::from(types.scalar_bits(ty));
            for (index, &lane) in (0..).zip(lanes) {
                let value = context.constants.unsigned(lane)?;
                let ones =
                    (0..width.min(128)).filter(|bit| value >> bit & 1 == 1).map(|bit| index * width + bit);
                ones.for_each(|bit| put(data, offset + bit / 8, &[1 << (bit % 8)]));
            }
        }
        Constant::Members(members) => {
            for (index, &member) in (0..).zip(members) {
                write(context, output, data, offset + types.member(ty, index)?.1, member)?;
            }
        }
        Constant::Address { .. } | Constant::Label { .. } | Constant::Expression(..) => {
            let mut reference = |(global, label): Target| Reference {
                symbol: output.symbol(context, global),
                block: label.map(Block::from_u32),
            };
            let (sum, size) = (evaluate(context, id)?, types.stored_size(ty));
            match sum.number() {
                Some(number) => put(data, offset, &number.to_le_bytes()[..size as usize]),
                None => data.relocations.push(Relocation {
                    offset: offset as u32,
                    width: Width::from_bytes(size as u32)?,
                    target: reference(sum.plus?),
                    addend: sum.addend as i64,
                    minus: sum.minus.map(reference),
                }),
            }
        }
    }
    Some(())
}
