//! The operations that can be both instructions and constant expressions.

use smallvec::{SmallVec, smallvec};

use super::body::Body;
use super::{Kind, Parsed, Parser, Token, error_at, require};
use crate::ir::{Binary, Cast, FloatTest, Intrinsic, Op, Relation, Sign, Type, TypeId, Value, Values};

pub(super) struct Operation {
    pub op: Op,
    pub args: Values,
    pub ty: TypeId,
}

const WRONG_TYPES: &str = "this operation does not take operands of these types";

fn binary_named(word: &str) -> Option<Binary> {
    Some(match word {
        "add" => Binary::Add,
        "sub" => Binary::Sub,
        "mul" => Binary::Mul,
        "udiv" => Binary::UDiv,
        "sdiv" => Binary::SDiv,
        "urem" => Binary::URem,
        "srem" => Binary::SRem,
        "shl" => Binary::Shl,
        "lshr" => Binary::LShr,
        "ashr" => Binary::AShr,
        "and" => Binary::And,
        "or" => Binary::Or,
        "xor" => Binary::Xor,
        "fadd" => Binary::FAdd,
        "fsub" => Binary::FSub,
        "fmul" => Binary::FMul,
        "fdiv" => Binary::FDiv,
        "frem" => Binary::FRem,
        _ => return None,
    })
}

fn cast_named(word: &str) -> Option<Cast> {
    Some(match word {
        "trunc" | "zext" | "ptrtoint" | "ptrtoaddr" | "inttoptr" => Cast::Resize(Sign::Unsigned),
        "sext" => Cast::Resize(Sign::Signed),
        "fptrunc" | "fpext" => Cast::FloatResize,
        "fptosi" => Cast::FloatToInteger(Sign::Signed),
        "fptoui" => Cast::FloatToInteger(Sign::Unsigned),
        "sitofp" => Cast::IntegerToFloat(Sign::Signed),
        "uitofp" => Cast::IntegerToFloat(Sign::Unsigned),
        "bitcast" | "addrspacecast" => Cast::Bits,
        _ => return None,
    })
}

fn relation_named(word: &str) -> Option<Relation> {
    Some(match word {
        "eq" => Relation::Equal,
        "ne" => Relation::NotEqual,
        "lt" => Relation::Less,
        "le" => Relation::LessOrEqual,
        "gt" => Relation::Greater,
        "ge" => Relation::GreaterOrEqual,
        _ => return None,
    })
}

fn comparison_named(opcode: &str, predicate: &str) -> Option<Op> {
    Some(match (opcode, predicate.split_at_checked(1)?) {
        ("icmp", ("s", rest)) => Op::Compare(relation_named(rest)?, Sign::Signed),
        ("icmp", ("u", rest)) => Op::Compare(relation_named(rest)?, Sign::Unsigned),
        ("icmp", _) => Op::Compare(relation_named(predicate)?, Sign::Unsigned),
        _ if predicate == "ord" => Op::FloatCompare(FloatTest::NeitherNan),
        _ if predicate == "uno" => Op::FloatCompare(FloatTest::EitherNan),
        (_, ("o", rest)) => Op::FloatCompare(FloatTest::Ordered(relation_named(rest)?)),
        (_, ("u", rest)) => Op::FloatCompare(FloatTest::Unordered(relation_named(rest)?)),
        _ => Op::FloatCompare(FloatTest::Always(predicate.parse().ok()?)),
    })
}

pub(super) fn is_operation(word: &str) -> bool {
    matches!(word, "getelementptr" | "icmp" | "fcmp" | "select" | "fneg" | "freeze")
        || matches!(
            word,
            "extractelement" | "insertelement" | "shufflevector" | "extractvalue" | "insertvalue"
        )
        || binary_named(word).is_some()
        || cast_named(word).is_some()
}

impl<'a> Parser<'a> {
    /// What follows the opcode. Outside a body this is a constant expression, which has parentheses.
    pub(super) fn operation(
        &mut self,
        opcode: Token<'a>,
        mut body: Option<&mut Body<'a>>,
    ) -> Parsed<Operation> {
        let mut last_word = opcode;
        while self.token.kind == Kind::Word && !self.at_type() {
            last_word = self.advance();
            if last_word.text == "inrange" {
                self.skip_one()?;
            }
        }
        if body.is_none() {
            self.expect(b'(')?;
        }
        let operation = match opcode.text {
            "getelementptr" => self.element_pointer(opcode, body.as_deref_mut())?,
            _ => self.plain_operation(opcode, last_word, body.as_deref_mut())?,
        };
        if body.is_none() {
            self.expect(b')')?;
        }
        Ok(operation)
    }

    pub(super) fn operand(&mut self, body: Option<&mut Body<'a>>) -> Parsed<(Value, TypeId)> {
        let ty = self.value_type()?;
        match body {
            Some(body) => Ok((self.value(body, ty)?, ty)),
            None => Ok((Value::Constant(self.constant(ty)?), ty)),
        }
    }

    fn next_operand(&mut self, body: Option<&mut Body<'a>>) -> Parsed<(Value, TypeId)> {
        self.expect(b',')?;
        self.operand(body)
    }

    fn plain_operation(
        &mut self,
        opcode: Token,
        predicate: Token,
        mut body: Option<&mut Body<'a>>,
    ) -> Parsed<Operation> {
        let (first, first_type) = self.operand(body.as_deref_mut())?;
        let mut args: Values = smallvec![first];
        let mut types: SmallVec<[TypeId; 3]> = smallvec![first_type];
        let binary = binary_named(opcode.text);
        let more = match opcode.text {
            "select" | "insertelement" | "shufflevector" => 2,
            "icmp" | "fcmp" | "extractelement" | "insertvalue" => 1,
            _ => usize::from(binary.is_some()),
        };
        for _ in 0..more {
            let (value, ty) = match body.as_deref_mut() {
                Some(body) if binary.is_some() || opcode.text.ends_with("cmp") => {
                    self.expect(b',')?;
                    (self.value(body, first_type)?, first_type)
                }
                body => self.next_operand(body)?,
            };
            args.push(value);
            types.push(ty);
        }
        let (op, ty) = match (opcode.text, binary, cast_named(opcode.text)) {
            (_, Some(binary), _) => (Op::Binary(binary), first_type),
            (_, _, Some(cast)) => {
                self.expect_word("to")?;
                let ty = self.value_type()?;
                require(self.cast_fits(opcode.text, first_type, ty), opcode, WRONG_TYPES)?;
                (Op::Cast(cast), ty)
            }
            ("icmp" | "fcmp", ..) => match comparison_named(opcode.text, predicate.text) {
                Some(op) => (op, self.context.types.shaped_like(first_type, TypeId::I1)),
                None => return error_at(predicate, "expected a predicate"),
            },
            ("select", ..) => (Op::Select, types[1]),
            ("fneg", ..) => (Op::Intrinsic(Intrinsic::FloatNegate), first_type),
            ("extractelement", ..) => (Op::ExtractLane, self.context.types.scalar(first_type)),
            ("insertelement", ..) => (Op::InsertLane, first_type),
            ("shufflevector", ..) => {
                let Some(mask) = args.pop().and_then(|mask| self.shuffle_mask(mask, first_type)) else {
                    return error_at(opcode, "a shuffle's mask is a constant vector of lane numbers");
                };
                let element = self.context.types.scalar(first_type);
                let ty = self.vector_type(element, mask.len() as u32, opcode)?;
                (Op::Shuffle(mask), ty)
            }
            ("extractvalue", ..) => {
                self.member_path(first_type).map(|(path, ty)| (Op::ExtractValue(path), ty))?
            }
            ("insertvalue", ..) => {
                let (path, member) = self.member_path(first_type)?;
                require(member == types[1], opcode, WRONG_TYPES)?;
                (Op::InsertValue(path), first_type)
            }
            _ => (Op::Copy, first_type),
        };
        require(self.types_agree(&op, &types, ty), opcode, WRONG_TYPES)?;
        Ok(Operation { op, args, ty })
    }

    fn cast_fits(&self, opcode: &str, from: TypeId, to: TypeId) -> bool {
        let types = &self.context.types;
        let integers = [from, to].map(|ty| types.is_integer(ty));
        let floats = [from, to].map(|ty| types.float_kind(ty).is_some());
        let pointers = [from, to].map(|ty| types.scalar(ty) == TypeId::POINTER);
        let change = types.bits(to).cmp(&types.bits(from));
        let kinds_fit = match opcode {
            "trunc" => integers == [true; 2] && change.is_lt(),
            "zext" | "sext" => integers == [true; 2] && change.is_gt(),
            "fptrunc" => floats == [true; 2] && change.is_lt(),
            "fpext" => floats == [true; 2] && change.is_gt(),
            "fptosi" | "fptoui" => floats[0] && integers[1],
            "sitofp" | "uitofp" => integers[0] && floats[1],
            "ptrtoint" | "ptrtoaddr" => pointers[0] && integers[1],
            "inttoptr" => integers[0] && pointers[1],
            _ => return change.is_eq() && types.bits(to) > 0,
        };
        kinds_fit && types.lanes(from) == types.lanes(to)
    }

    fn types_agree(&self, op: &Op, args: &[TypeId], result: TypeId) -> bool {
        let types = &self.context.types;
        let float = |ty| types.float_kind(ty).is_some();
        let whole = |ty| types.is_integer(ty) || types.scalar(ty) == TypeId::POINTER;
        let index = |ty| matches!(types[ty], Type::Integer(_));
        let (first, is_vector) = (args[0], types.lanes(args[0]).is_some());
        let same_lanes = types.lanes(first) == types.lanes(result);
        match op {
            Op::Binary(binary) if binary.is_float() => float(first) && first == args[1],
            Op::Binary(_) => types.is_integer(first) && first == args[1],
            Op::Compare(..) => whole(first) && first == args[1],
            Op::FloatCompare(_) => float(first) && first == args[1],
            Op::Select => {
                types.scalar(first) == TypeId::I1 && (same_lanes || !is_vector) && args[1] == args[2]
            }
            Op::ExtractLane => is_vector && index(args[1]),
            Op::InsertLane => is_vector && args[1] == types.scalar(first) && index(args[2]),
            Op::Shuffle(_) => first == args[1],
            Op::Intrinsic(_) => float(first),
            _ => true,
        }
    }

    fn shuffle_mask(&mut self, mask: Value, source: TypeId) -> Option<Vec<u32>> {
        let (types, constants) = (&self.context.types, &mut self.context.constants);
        let (mask, limit) = (mask.constant()?, 2 * types.lanes(source)?);
        let lanes = 0..types.lanes(constants.type_of(mask))?;
        let lane = |index: u32| {
            let member = constants.member(types, mask, index.into())?;
            u32::try_from(constants.unsigned(member)?).ok().filter(|&lane| lane < limit)
        };
        lanes.map(lane).collect()
    }

    fn member_path(&mut self, mut ty: TypeId) -> Parsed<(SmallVec<[u32; 4]>, TypeId)> {
        let mut path = SmallVec::new();
        self.expect(b',')?;
        while path.is_empty() || self.eat_operand_comma() {
            let token = self.token;
            let index: u32 = self.number()?;
            match self.context.types.member(ty, index.into()) {
                Some((member, _)) if self.context.types.is_aggregate(ty) => ty = member,
                _ => return error_at(token, "the type has no member of this number"),
            }
            path.push(index);
        }
        Ok((path, ty))
    }

    fn element_pointer(&mut self, opcode: Token, mut body: Option<&mut Body<'a>>) -> Parsed<Operation> {
        let (start, pointee) = (self.token, self.ty()?);
        let (base, mut ty) = self.next_operand(body.as_deref_mut())?;
        require(self.context.types.scalar(ty) == TypeId::POINTER, opcode, WRONG_TYPES)?;
        let (mut args, mut scales, mut bytes): (Values, _, i64) = (smallvec![base], SmallVec::new(), 0);
        let mut container = None;
        while self.eat_operand_comma() {
            self.eat_word("inrange");
            let token = self.token;
            let (index, index_type) = self.operand(body.as_deref_mut())?;
            let (types, constants) = (&mut self.context.types, &mut self.context.constants);
            if types.lanes(ty).is_none() {
                ty = types.shaped_like(index_type, TypeId::POINTER);
            }
            let lanes_agree = types.lanes(index_type).is_none_or(|lanes| Some(lanes) == types.lanes(ty));
            require(types.is_integer(index_type) && lanes_agree, token, WRONG_TYPES)?;
            let element = match container.map(|container| (container, &types[container])) {
                None if types.is_sized(pointee) => pointee,
                None => return error_at(start, "this type has no size, so it cannot be indexed"),
                Some((_, &Type::Array { element, .. } | &Type::Vector { element, .. })) => element,
                Some((record, _)) => {
                    let number =
                        index.constant().map(|index| constants.member(types, index, 0).unwrap_or(index));
                    let number = number.and_then(|number| constants.unsigned(number));
                    let Some((field, offset)) = number.and_then(|number| types.member(record, number as u64))
                    else {
                        return error_at(token, "the type has no field of this number");
                    };
                    bytes = bytes.wrapping_add(offset as i64);
                    container = Some(field);
                    continue;
                }
            };
            container = Some(element);
            let scale = types.size(element) as i64;
            match index.constant().and_then(|index| constants.signed(types, index)) {
                Some(count) => bytes = bytes.wrapping_add(scale.wrapping_mul(count as i64)),
                None => {
                    args.push(index);
                    scales.push(scale);
                }
            }
        }
        Ok(Operation { op: Op::Offset { bytes, scales }, args, ty })
    }
}
