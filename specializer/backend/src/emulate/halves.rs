//! Splits each `q` into two `d`s, on a member that lacks the width. The halves always have the same NaR,
//! so either one speaks for the whole.

use millsim_members::Opcode::{self, *};
use millsim_members::ops::{Computation, Signature};
use millsim_members::{Condition, Member};
use millsim_module::{Edge, Function, Inst, Operation, Terminator, Type, Value};
use rustc_hash::FxHashSet;
use smallvec::smallvec;

use super::pairs::{self, Pair};
use super::rewriter::{Parts, Rewriter, Split, Step, rewrite};
use crate::limits::Excess;

pub fn split(function: &mut Function, member: &Member) -> Result<bool, Excess> {
    rewrite(function, member, Halves::default())
}

#[derive(Default)]
pub struct Halves {
    /// High halves that only extend their low halves with zeros.
    extensions: FxHashSet<Value>,
}

impl Step for Halves {
    fn split(_: &Member, ty: Type) -> Split {
        if ty == Type::Q { Split { part: Type::D, count: 2 } } else { Split::whole(ty) }
    }

    fn replace(&mut self, code: &mut Rewriter, inst: &Inst) -> Option<Parts> {
        let &result = inst.results.first()?;
        let to = code.ty(result);
        match inst.operation {
            Operation::Con(bits) if to == Type::Q => Some(Pair::constant(code, bits).into()),
            Operation::Load { address, access } if to == Type::Q => {
                // Only one half may lie in memory that cannot be read.
                let split = code.split_of(result);
                let halves = code.load_parts(split, address, access);
                let low = code.pick(halves[1], halves[0], halves[0]);
                Some(smallvec![low, code.pick(halves[0], halves[1], halves[1])])
            }
            Operation::Compute { opcode, condition, ref operands } if !code.runs(inst) => {
                Some(self.compute(code, opcode, condition, operands, to))
            }
            _ => None,
        }
    }

    fn prepare(&mut self, code: &mut Rewriter, terminator: &mut Terminator) {
        if let Terminator::Switch { value, cases, .. } = terminator
            && code.ty(*value) == Type::Q
        {
            let pair = Pair::of(code, *value);
            *value = narrow_switch(code, pair, cases);
        }
    }
}

impl Halves {
    fn compute(
        &mut self,
        code: &mut Rewriter,
        opcode: Opcode,
        condition: Option<Condition>,
        operands: &[Value],
        to: Type,
    ) -> Parts {
        let signature = Computation::from(opcode).row().signature;
        let mut operands = Parts::from(operands);
        if signature.counts() {
            operands[1] = narrow_count(code, opcode, operands[1]);
        } else if signature == Signature::Remaining {
            operands[0] = narrow_count(code, opcode, operands[0]);
        }
        match (code.ty(operands[0]) == Type::Q, to == Type::Q) {
            (false, false) => code.compute(opcode, condition, &operands, Some(to)).into_iter().collect(),
            (false, true) => self.widening(code, opcode, &operands).into(),
            (true, false) => {
                let low = Pair::of(code, operands[0]).low;
                smallvec![if opcode == Left { code.unary(Left, low) } else { code.resize(low, to) }]
            }
            (true, true) if opcode == Smearx => {
                let low = Pair::of(code, operands[0]).low;
                let results = code.compute(Smearx, None, &[low], None);
                results.into_iter().flat_map(|low| Parts::from(self.extend(code, low))).collect()
            }
            (true, true) if signature == Signature::Binary => {
                let (first, second) = (Pair::of(code, operands[0]), Pair::of(code, operands[1]));
                self.binary(code, opcode, first, second).into()
            }
            (true, true) => self.other(code, opcode, &operands).into(),
        }
    }

    fn extend(&mut self, code: &mut Rewriter, value: Value) -> Pair {
        let low = code.resize(value, Type::D);
        let high = code.zeroed(low);
        self.extensions.insert(high);
        Pair { low, high }
    }

    /// An op that makes a `q` of something narrower.
    fn widening(&mut self, code: &mut Rewriter, opcode: Opcode, operands: &[Value]) -> Pair {
        let (first, last) = (operands[0], operands[operands.len() - 1]);
        match opcode {
            Widenu => self.extend(code, first),
            Widens => pairs::extend_sign(code, first),
            Remaining => {
                let low = code.convert(Remaining, first, Type::D);
                self.extend(code, low)
            }
            Adduw | Subuw => {
                let plain = if opcode == Adduw { Add } else { Sub };
                let results = code.compute(plain, Some(Condition::Carry), operands, None);
                let high = if opcode == Adduw { results[1] } else { code.unary(Neg, results[1]) };
                Pair { low: results[0], high }
            }
            Addsw | Subsw => {
                let [first, last] = [first, last].map(|value| pairs::extend_sign(code, value));
                pairs::with_carry(code, if opcode == Addsw { Add } else { Sub }, first, last)
            }
            Muluw => pairs::unsigned_product(code, first, last),
            Mulsw => pairs::signed_product(code, first, last),
            Shiftlsw | Shiftluw => {
                let wide = self.widening(code, if opcode == Shiftlsw { Widens } else { Widenu }, &[first]);
                pairs::shift(code, Shiftl, wide, last)
            }
            _ => unreachable!("`{opcode}` does not widen a scalar"),
        }
    }

    fn binary(&mut self, code: &mut Rewriter, opcode: Opcode, first: Pair, second: Pair) -> Pair {
        match opcode {
            Add | Sub => pairs::with_carry(code, opcode, first, second),
            And | Or | Xor => first.zip(second, |first, second| code.binary(opcode, first, second)),
            Mul => {
                let Pair { low, mut high } = pairs::unsigned_product(code, first.low, second.low);
                for (upper, lower) in [(first.high, second.low), (second.high, first.low)] {
                    if !self.extensions.contains(&upper) && code.constant(upper) != Some(0) {
                        let cross = code.binary(Mul, upper, lower);
                        high = code.binary(Add, high, cross);
                    }
                }
                Pair { low, high }
            }
            Mins | Minu | Maxs | Maxu => {
                let less = pairs::compare(
                    code,
                    if matches!(opcode, Mins | Maxs) { Lsss } else { Lssu },
                    first,
                    second,
                );
                let (if_less, if_not) =
                    if matches!(opcode, Mins | Minu) { (first, second) } else { (second, first) };
                if_less.zip(if_not, |chosen, otherwise| code.pick(less, chosen, otherwise))
            }
            _ => {
                let truth = pairs::compare(code, opcode, first, second);
                self.extend(code, truth)
            }
        }
    }

    /// An op on one `q`, with maybe a count or an index.
    fn other(&mut self, code: &mut Rewriter, opcode: Opcode, operands: &[Value]) -> Pair {
        let value = Pair::of(code, operands[0]);
        match opcode {
            Widens | Widenu | Narrow | Splat => value,
            Not => value.map(|half| code.unary(Not, half)),
            Neg => pairs::negate(code, value),
            Abs => {
                let is_negative = code.with_constant(Lsss, value.high, 0);
                pairs::negate(code, value).zip(value, |negated, half| code.pick(is_negative, negated, half))
            }
            Byteswap => Pair { low: value.high, high: value.low }.map(|half| code.unary(Byteswap, half)),
            Countl | Countr | Popcount => {
                let count = pairs::count(code, opcode, value);
                self.extend(code, count)
            }
            Shiftl | Shiftrs | Shiftru => pairs::shift(code, opcode, value, operands[1]),
            Rotatel | Rotater => pairs::rotate(code, opcode, value, operands[1]),
            Isnone | Isnar => Pair { low: code.unary(opcode, value.low), high: code.con(Type::D, 0) },
            Any | All | Smeari => {
                let truth = code.unary(opcode, value.low);
                self.extend(code, truth)
            }
            Nar => {
                let nar = code.binary(Nar, value.low, operands[1]);
                Pair { low: nar, high: nar }
            }
            Extract => value.map(|half| code.binary(Extract, half, operands[1])),
            Inject => value.zip(Pair::of(code, operands[2]), |half, new| {
                code.compute(Inject, None, &[half, operands[1], new], None)[0]
            }),
            _ => unreachable!("an earlier step replaces `{opcode}` on `q`"),
        }
    }
}

/// A count or an index that the member has, and that means the same to `opcode`.
fn narrow_count(code: &mut Rewriter, opcode: Opcode, count: Value) -> Value {
    if code.ty(count) != Type::Q {
        return count;
    }
    let Pair { low, high } = Pair::of(code, count);
    if matches!(opcode, Rotatel | Rotater) || code.constant(count).is_some_and(|bits| bits >> 64 == 0) {
        return low;
    }
    let (is_huge, most) = (code.with_constant(Neq, high, 0), code.con(Type::D, u128::MAX));
    code.pick(is_huge, most, low)
}

/// Gives a `d` to switch on. Keys that fit stay as they are; the others take numbers that are free.
fn narrow_switch(code: &mut Rewriter, value: Pair, cases: &mut [(u128, Edge)]) -> Value {
    let taken: FxHashSet<u128> = cases.iter().map(|&(key, _)| key).collect();
    let mut free = (0..).filter(|number| !taken.contains(number));
    let mut next_free = || free.next().expect("a switch has fewer than 2^64 cases");
    let is_small = code.with_constant(Eql, value.high, 0);
    let missing = code.con(Type::D, next_free());
    let mut narrow = code.pick(is_small, value.low, missing);
    for (key, _) in cases.iter_mut().filter(|(key, _)| key >> 64 != 0) {
        let wanted = Pair::constant(code, *key);
        let is_wanted = pairs::compare(code, Eql, value, wanted);
        *key = next_free();
        let stand_in = code.con(Type::D, *key);
        // A small value that happens to equal the stand-in belongs to the default.
        let collides = code.binary(Eql, narrow, stand_in);
        let other = code.pick(collides, missing, narrow);
        narrow = code.pick(is_wanted, stand_in, other);
    }
    narrow
}
