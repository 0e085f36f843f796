//! The overflow modes: whether an exact result fits, and the nearest value that does.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{InstBuilder, Value, types};
use millsim_members::Opcode;
use millsim_members::ops::Arithmetic;

use super::modulo::{modulo, shifted_right};
use super::number::{Inputs, Sign, choose, compare, constant, low_bits};
use crate::compiled::emitter::Emitter;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    Saturating,
    Excepting,
    Widening,
}

impl Mode {
    /// `None` for an op that works modulo its width, or cannot overflow.
    pub fn of(opcode: Opcode) -> Option<(Self, Sign)> {
        use Opcode::*;
        Some(match opcode {
            Addss | Subss | Mulss | Shiftlss | Narrowss | Narrowssv => (Self::Saturating, Sign::Signed),
            Addus | Subus | Mulus | Shiftlus | Narrowus | Narrowusv => (Self::Saturating, Sign::Unsigned),
            Addsx | Subsx | Mulsx | Shiftlsx | Narrowsx | Narrowsxv => (Self::Excepting, Sign::Signed),
            Addux | Subux | Mulux | Shiftlux | Narrowux | Narrowuxv => (Self::Excepting, Sign::Unsigned),
            Addsw | Subsw | Mulsw | Shiftlsw | Widens => (Self::Widening, Sign::Signed),
            Adduw | Subuw | Muluw | Shiftluw | Widenu => (Self::Widening, Sign::Unsigned),
            Addswv | Subswv | Mulswv | Shiftlswv | Widensv => (Self::Widening, Sign::Signed),
            Adduwv | Subuwv | Muluwv | Shiftluwv | Widenuv => (Self::Widening, Sign::Unsigned),
            _ => return None,
        })
    }
}

/// The condition that the exact result does not fit, given the result [`modulo`] the width.
pub fn happens(
    out: &mut Emitter,
    arithmetic: Arithmetic,
    sign: Sign,
    inputs: Inputs,
    result: Value,
) -> Option<Value> {
    let (Inputs { a, b, to, .. }, ty) = (inputs, out.type_of(result));
    Some(match (arithmetic, sign) {
        (Arithmetic::Add, Sign::Unsigned) => out.ins().icmp(IntCC::UnsignedLessThan, result, a),
        (Arithmetic::Subtract, Sign::Unsigned) => out.ins().icmp(IntCC::UnsignedLessThan, a, b),
        (Arithmetic::Add | Arithmetic::Subtract, Sign::Signed) => {
            // A sum has overflowed if its sign is that of neither term. `a` is the sum of a difference and `b`.
            let (sum, term) = if arithmetic == Arithmetic::Add { (result, a) } else { (a, result) };
            let (first, second) = (out.ins().bxor(sum, term), out.ins().bxor(sum, b));
            let both = out.ins().band(first, second);
            compare(out, both, IntCC::SignedLessThan, 0)
        }
        (Arithmetic::Multiply, _) if ty.is_vector() || ty == types::I128 => return None,
        (Arithmetic::Multiply, Sign::Signed) => out.ins().smul_overflow(a, b).1,
        (Arithmetic::Multiply, Sign::Unsigned) => out.ins().umul_overflow(a, b).1,
        (Arithmetic::ShiftLeft, _) => {
            let restored = shifted_right(out, sign, Inputs { a: result, ..inputs });
            out.ins().icmp(IntCC::NotEqual, restored, a)
        }
        (Arithmetic::Truncate, _) => {
            let kept = low_bits(out, sign, a, to.bits());
            out.ins().icmp(IntCC::NotEqual, kept, a)
        }
    })
}

pub fn saturating(out: &mut Emitter, arithmetic: Arithmetic, sign: Sign, inputs: Inputs) -> Option<Value> {
    let (Inputs { a, b, to, .. }, ty) = (inputs, out.type_of(inputs.a));
    if matches!(ty, types::I8X16 | types::I16X8) {
        match (arithmetic, sign) {
            (Arithmetic::Add, Sign::Signed) => return Some(out.ins().sadd_sat(a, b)),
            (Arithmetic::Add, Sign::Unsigned) => return Some(out.ins().uadd_sat(a, b)),
            (Arithmetic::Subtract, Sign::Signed) => return Some(out.ins().ssub_sat(a, b)),
            (Arithmetic::Subtract, Sign::Unsigned) => return Some(out.ins().usub_sat(a, b)),
            _ => {}
        }
    }
    let result = modulo(out, arithmetic, inputs);
    let overflows = happens(out, arithmetic, sign, inputs, result)?;
    let nearest = match (arithmetic, sign) {
        (Arithmetic::Subtract, Sign::Unsigned) => constant(out, a, 0),
        (_, Sign::Unsigned) => constant(out, a, to.mask()),
        (_, Sign::Signed) => {
            // This has the sign of an exact result that does not fit.
            let direction = if arithmetic == Arithmetic::Multiply { out.ins().bxor(a, b) } else { a };
            let (last, greatest) =
                (out.int((ty.lane_bits() - 1).into()), constant(out, a, to.sign_bit() - 1));
            let signs = out.ins().sshr(direction, last);
            out.ins().bxor(signs, greatest)
        }
    };
    Some(choose(out, overflows, nearest, result))
}
