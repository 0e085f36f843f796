//! Computation: one instruction to one Mill op, or nearly.

use millsim_members::bundle::Register;
use millsim_members::{Condition, Opcode};
use millsim_module::{self as mill, Operation, Terminator, Type};

use super::function::Selector;
use crate::ir::Sign::{Signed, Unsigned};
use crate::ir::{Binary, BlockId, Cast, FloatTest, Inst, Intrinsic, Op, Reduction, Relation, Sign, Value};

fn by_sign<T>(sign: Sign, signed: T, unsigned: T) -> T {
    if sign == Signed { signed } else { unsigned }
}

fn binary_opcode(binary: Binary) -> Option<Opcode> {
    Some(match binary {
        Binary::Add => Opcode::Add,
        Binary::Sub => Opcode::Sub,
        Binary::Mul => Opcode::Mul,
        Binary::UDiv => Opcode::Divu,
        Binary::SDiv => Opcode::Divs,
        Binary::URem => Opcode::Remu,
        Binary::SRem => Opcode::Rems,
        Binary::Shl => Opcode::Shiftl,
        Binary::LShr => Opcode::Shiftru,
        Binary::AShr => Opcode::Shiftrs,
        Binary::And => Opcode::And,
        Binary::Or => Opcode::Or,
        Binary::Xor => Opcode::Xor,
        Binary::FAdd => Opcode::Addf,
        Binary::FSub => Opcode::Subf,
        Binary::FMul => Opcode::Mulf,
        Binary::FDiv => Opcode::Divf,
        Binary::FRem => return None,
    })
}

fn compare_opcode(relation: Relation, sign: Sign) -> Opcode {
    match relation {
        Relation::Equal => Opcode::Eql,
        Relation::NotEqual => Opcode::Neq,
        Relation::Less => by_sign(sign, Opcode::Lsss, Opcode::Lssu),
        Relation::LessOrEqual => by_sign(sign, Opcode::Leqs, Opcode::Lequ),
        Relation::Greater => by_sign(sign, Opcode::Gtrs, Opcode::Gtru),
        Relation::GreaterOrEqual => by_sign(sign, Opcode::Geqs, Opcode::Gequ),
    }
}

fn intrinsic_opcode(intrinsic: Intrinsic) -> Option<Opcode> {
    Some(match intrinsic {
        Intrinsic::Min(sign) => by_sign(sign, Opcode::Mins, Opcode::Minu),
        Intrinsic::Max(sign) => by_sign(sign, Opcode::Maxs, Opcode::Maxu),
        Intrinsic::Abs => Opcode::Abs,
        Intrinsic::CountOnes => Opcode::Popcount,
        Intrinsic::LeadingZeros => Opcode::Countl,
        Intrinsic::TrailingZeros => Opcode::Countr,
        Intrinsic::ByteSwap => Opcode::Byteswap,
        Intrinsic::RotateLeft => Opcode::Rotatel,
        Intrinsic::RotateRight => Opcode::Rotater,
        Intrinsic::Saturating(Binary::Add, sign) => by_sign(sign, Opcode::Addss, Opcode::Addus),
        Intrinsic::Saturating(Binary::Sub, sign) => by_sign(sign, Opcode::Subss, Opcode::Subus),
        Intrinsic::Saturating(Binary::Mul, sign) => by_sign(sign, Opcode::Mulss, Opcode::Mulus),
        Intrinsic::Saturating(Binary::Shl, sign) => by_sign(sign, Opcode::Shiftlss, Opcode::Shiftlus),
        Intrinsic::FloatNegate => Opcode::Negf,
        Intrinsic::FloatAbs => Opcode::Absf,
        Intrinsic::CopySign => Opcode::Copysignf,
        Intrinsic::SquareRoot => Opcode::Sqrtf,
        Intrinsic::MultiplyAdd => Opcode::Fmaf,
        Intrinsic::FloatMin => Opcode::Minf,
        Intrinsic::FloatMax => Opcode::Maxf,
        Intrinsic::Floor => Opcode::Floorf,
        Intrinsic::Ceiling => Opcode::Ceilf,
        Intrinsic::Truncate => Opcode::Truncf,
        Intrinsic::RoundEven => Opcode::Roundf,
        Intrinsic::Reduce(Reduction::Binary(Binary::And)) => Opcode::All,
        Intrinsic::Reduce(Reduction::Binary(Binary::Or)) => Opcode::Any,
        _ => return None,
    })
}

impl Selector<'_> {
    pub(super) fn inst(&mut self, inst: &Inst, block: BlockId) {
        let args = &inst.args[..];
        match inst.op {
            Op::Call(ref call) => self.call(inst, call),
            Op::Alloca { size, align } => self.alloca(inst, size, align, block),
            Op::Store(access) => self.store(args[0], args[1], access),
            Op::Unsupported(ref what) => self.unsupported(inst, what),
            Op::Intrinsic(Intrinsic::Trap) => self.stop(Terminator::Trap),
            Op::Intrinsic(Intrinsic::StackRestore) => {
                let mark = self.value(args[0]);
                self.builder.push(Operation::Dealloca(mark), &[]);
            }
            Op::Intrinsic(Intrinsic::Overflowing(binary, sign))
                if let Some(opcode) = binary_opcode(binary) =>
            {
                let operands = self.plain_values(args);
                let condition = by_sign(sign, Condition::Overflow, Condition::Carry);
                let values = self.builder.compute(opcode, Some(condition), &operands, None);
                inst.results.iter().zip(values).for_each(|(&result, value)| self.bind(result, value));
            }
            _ => match inst
                .results
                .first()
                .and_then(|&result| Some((result, self.result(inst, Value::Local(result))?)))
            {
                Some((result, value)) => self.bind(result, value),
                None => self.unsupported(inst, "an LLVM instruction with operands of these types"),
            },
        }
    }

    pub(super) fn unsupported(&mut self, inst: &Inst, what: &str) {
        let types: Vec<Type> =
            inst.results.iter().map(|&result| self.held_as(Value::Local(result))).collect();
        let values = self.builder.push(Operation::Unsupported(what.into()), &types);
        inst.results.iter().zip(values).for_each(|(&result, value)| self.bind(result, value));
    }

    /// Ends the block early. The rest of it goes into one that nothing leads to.
    pub(super) fn stop(&mut self, terminator: Terminator) {
        self.builder.terminate(terminator);
        let rest = self.builder.function.add_block(&[]);
        self.move_to(rest);
    }

    fn result(&mut self, inst: &Inst, result: Value) -> Option<mill::Value> {
        let (args, ty) = (&inst.args[..], self.held_as(result));
        Some(match inst.op {
            Op::Binary(binary) if self.bits(result) == 1 => self.flag_logic(binary_opcode(binary)?, args, ty),
            Op::Binary(binary) => self.binary(binary_opcode(binary)?, args[0], args[1]),
            Op::Compare(relation, sign) => {
                let operand = if self.bits(args[0]) == 1 { ty } else { self.held_as(args[0]) };
                let [left, right] = [args[0], args[1]].map(|arg| self.value_as(arg, operand));
                self.builder.binary(compare_opcode(relation, sign), left, right)
            }
            Op::FloatCompare(test) => self.compare_floats(test, args, ty),
            Op::Cast(cast) => self.cast(cast, args[0], result),
            Op::Select => self.pick(args, result),
            Op::Offset { bytes, ref scales } => self.offset(args, bytes, scales),
            Op::Load(access) => self.load(args[0], self.shape(self.type_of(result)), access),
            Op::ExtractLane => self.extract(args[0], args[1]),
            Op::InsertLane => self.inject(args, result),
            Op::Shuffle(ref mask) => self.shuffle(args, mask, ty),
            Op::Intrinsic(Intrinsic::SetJump) => self.set_jump(args[0]),
            Op::Intrinsic(Intrinsic::StackSave) => self.builder.value(Operation::Read(Register::Sp), ty),
            Op::Intrinsic(Intrinsic::Window) => self.builder.value(Operation::Window, ty),
            Op::Intrinsic(Intrinsic::OpenWindow(bytes)) => self.builder.value(Operation::Args(bytes), ty),
            Op::Intrinsic(intrinsic) if args.len() == 2 => {
                self.binary(intrinsic_opcode(intrinsic)?, args[0], args[1])
            }
            Op::Intrinsic(intrinsic) => {
                let operands: Vec<_> = args.iter().map(|&arg| self.value(arg)).collect();
                self.builder.compute(intrinsic_opcode(intrinsic)?, None, &operands, None)[0]
            }
            _ => return None,
        })
    }

    /// A count or an index, which ops take at any width and zero-extend.
    pub(super) fn count(&mut self, value: Value) -> mill::Value {
        if let Some(small @ ..256) = self.uniform(value) {
            return self.builder.con(Type::B, small);
        }
        let value = self.value(value);
        match self.extensions.get(&value) {
            Some(&(Unsigned, narrow)) => narrow,
            _ => value,
        }
    }

    fn binary(&mut self, opcode: Opcode, left: Value, right: Value) -> mill::Value {
        let ty = self.held_as(left);
        match (opcode, self.uniform(left), self.uniform(right)) {
            (Opcode::Sub, Some(0), _) => {
                let operand = self.value(right);
                return self.builder.unary(Opcode::Neg, operand);
            }
            (Opcode::Xor, _, Some(ones)) if ones == ty.width().mask() => {
                let operand = self.value(left);
                return self.builder.unary(Opcode::Not, operand);
            }
            (Opcode::Mul, ..) if let Some(product) = self.widening_multiply(left, right) => return product,
            _ => {}
        }
        let counts = opcode.row().compute.is_some_and(|row| row.signature.counts());
        let left = self.value(left);
        let right = if counts { self.count(right) } else { self.value(right) };
        self.builder.binary(opcode, left, right)
    }

    /// A product of two values that were widened in the same way.
    fn widening_multiply(&mut self, left: Value, right: Value) -> Option<mill::Value> {
        let (whole, half) = (self.held_as(left).width(), self.held_as(left).width().halved()?);
        let mut narrow = |value: Value| {
            let value = value.local().map(|_| self.value(value))?;
            self.extensions
                .get(&value)
                .copied()
                .filter(|&(_, narrow)| self.builder.ty(narrow).width() == half)
        };
        let ((sign, first), second) = (narrow(left)?, narrow(right));
        let fits = |bits: u128| {
            by_sign(sign, half.signed(bits & half.mask()) == whole.signed(bits), bits <= half.mask())
        };
        let second = match (second, self.uniform(right)) {
            (Some((other, second)), _) if other == sign => second,
            (_, Some(bits)) if fits(bits) && !bits.is_power_of_two() => self.builder.con(half, bits),
            _ => return None,
        };
        Some(self.builder.binary(by_sign(sign, Opcode::Mulsw, Opcode::Muluw), first, second))
    }

    /// Flags of different widths are combined by a pick, which takes no time, where a conversion would.
    fn flag_logic(&mut self, opcode: Opcode, args: &[Value], ty: Type) -> mill::Value {
        let right = self.value_as(args[1], ty);
        if opcode == Opcode::Xor || args[0].local().is_none() || self.held_as(args[0]) == ty {
            let left = self.value_as(args[0], ty);
            return self.builder.binary(opcode, left, right);
        }
        let (left, decided) = (self.value(args[0]), self.builder.con(ty, (opcode == Opcode::Or).into()));
        if opcode == Opcode::Or {
            self.builder.pick(left, decided, right)
        } else {
            self.builder.pick(left, right, decided)
        }
    }

    fn pick(&mut self, args: &[Value], result: Value) -> mill::Value {
        let (selector, ty) = (self.value(args[0]), self.held_as(result));
        let [chosen, otherwise] = [args[1], args[2]].map(|arg| self.value_as(arg, ty));
        self.builder.value(Operation::Pick { selector, chosen, otherwise: Some(otherwise) }, ty)
    }

    fn compare_floats(&mut self, test: FloatTest, args: &[Value], ty: Type) -> mill::Value {
        use FloatTest::{Ordered, Unordered};
        use Relation::*;
        let (left, right) = (self.value(args[0]), self.value(args[1]));
        let (opcode, first, second) = match test {
            FloatTest::Always(truth) => return self.builder.con(ty, truth.into()),
            FloatTest::NeitherNan => (Opcode::Ordf, left, right),
            FloatTest::EitherNan => (Opcode::Unordf, left, right),
            Ordered(Equal) => (Opcode::Eqlf, left, right),
            Ordered(Less) => (Opcode::Lssf, left, right),
            Ordered(LessOrEqual) => (Opcode::Leqf, left, right),
            Ordered(Greater) => (Opcode::Lssf, right, left),
            Ordered(GreaterOrEqual) => (Opcode::Leqf, right, left),
            Unordered(NotEqual) => (Opcode::Neqf, left, right),
            Unordered(Less) => (Opcode::Nleqf, right, left),
            Unordered(LessOrEqual) => (Opcode::Nlssf, right, left),
            Unordered(Greater) => (Opcode::Nleqf, left, right),
            Unordered(GreaterOrEqual) => (Opcode::Nlssf, left, right),
            Ordered(NotEqual) | Unordered(Equal) => {
                let (each, both) = if test == Ordered(NotEqual) {
                    (Opcode::Lssf, Opcode::Or)
                } else {
                    (Opcode::Nlssf, Opcode::And)
                };
                (both, self.builder.binary(each, left, right), self.builder.binary(each, right, left))
            }
        };
        self.builder.binary(opcode, first, second)
    }

    fn cast(&mut self, cast: Cast, arg: Value, result: Value) -> mill::Value {
        let (ty, from, to) = (self.held_as(result), self.bits(arg), self.bits(result));
        if from == 1 && matches!(cast, Cast::Resize(_) | Cast::Bits) {
            return self.value_as(arg, ty);
        }
        let operand = self.value(arg);
        let opcode = match cast {
            Cast::Bits => return operand,
            Cast::Resize(_) if to < from => {
                let narrow = self.resized(operand, ty);
                let is_clean = to == ty.width().bits()
                    || to == 1 && result.local().is_some_and(|flag| self.flags.is_only_tested(flag));
                return if is_clean {
                    narrow
                } else {
                    self.builder.with_constant(Opcode::And, narrow, (1 << to) - 1)
                };
            }
            Cast::Resize(_) if self.builder.ty(operand).width() == ty.width() => return operand,
            Cast::Resize(sign) => {
                let wide =
                    self.builder.convert(by_sign(sign, Opcode::Widens, Opcode::Widenu), operand, ty.width());
                self.extensions.insert(wide, (sign, operand));
                return wide;
            }
            Cast::FloatResize => Opcode::Convertf,
            Cast::FloatToInteger(sign) => by_sign(sign, Opcode::Fixs, Opcode::Fixu),
            Cast::IntegerToFloat(sign) => by_sign(sign, Opcode::Floats, Opcode::Floatu),
        };
        self.builder.convert(opcode, operand, ty)
    }
}
