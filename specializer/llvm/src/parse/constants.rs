//! Constants.

use super::operations::{Operation, is_operation};
use super::{Kind, Parsed, Parser, error_at, lexer, numbers, require};
use crate::ir::{Cast, Constant, ConstantId, Op, Type, TypeId, Value};

impl Parser<'_> {
    /// Whether this word starts a constant, and so is not an attribute.
    pub(super) fn at_constant_word(&self) -> bool {
        let word = self.token.text;
        matches!(
            word,
            "true" | "false" | "null" | "none" | "undef" | "poison" | "zeroinitializer" | "c" | "splat"
        ) || matches!(word, "blockaddress" | "dso_local_equivalent" | "no_cfi")
            || word.get(1..3) == Some("0x")
            || is_operation(word)
    }

    pub(super) fn typed_constant(&mut self) -> Parsed<ConstantId> {
        let ty = self.ty()?;
        self.constant(ty)
    }

    pub(super) fn constant(&mut self, ty: TypeId) -> Parsed<ConstantId> {
        let start = self.token;
        let constant = self.nested(|parser| parser.unchecked_constant(ty))?;
        require(self.context.constants.type_of(constant) == ty, start, "this constant has the wrong type")?;
        Ok(constant)
    }

    fn unchecked_constant(&mut self, ty: TypeId) -> Parsed<ConstantId> {
        let start = self.token;
        if self.eat_word("dso_local_equivalent") || self.eat_word("no_cfi") || start.kind == Kind::Global {
            let global = self.global_name()?;
            return Ok(self
                .context
                .constants
                .intern(TypeId::POINTER, Constant::Address { global, offset: 0 }));
        }
        let (types, constants) = (&self.context.types, &mut self.context.constants);
        let simple = match (start.kind, start.text) {
            (Kind::Word, "true" | "false") => {
                constants.integer(types, TypeId::I1, (start.text == "true").into())
            }
            (Kind::Word, "null" | "none" | "undef" | "poison" | "zeroinitializer") => {
                constants.zero(types, ty)
            }
            (Kind::Number | Kind::Word, text)
                if start.kind == Kind::Number || text.get(1..3) == Some("0x") =>
            {
                let bits = match types[ty] {
                    Type::Integer(width) => numbers::integer(text, width).map(Constant::Bits),
                    Type::Float(kind) => numbers::float(text, kind).map(Constant::Bits),
                    _ => (text == "0" && types.size(ty) == 0).then_some(Constant::Zero),
                };
                let Some(bits) = bits else {
                    return error_at(start, "this is not a number of the type before it");
                };
                constants.intern(ty, bits)
            }
            (Kind::Word, word) if is_operation(word) => return self.constant_expression(),
            _ => return self.compound_constant(ty),
        };
        self.advance();
        Ok(simple)
    }

    fn compound_constant(&mut self, ty: TypeId) -> Parsed<ConstantId> {
        let start = self.token;
        if self.eat_word("blockaddress") {
            return self.block_address();
        }
        if self.eat_word("c") {
            let bytes = lexer::unescape(self.take(Kind::Text, "a string")?.text);
            let ty =
                self.context.types.intern(Type::Array { element: TypeId::I8, length: bytes.len() as u64 });
            return Ok(self.context.constants.intern(ty, Constant::Bytes(bytes)));
        }
        let members = if self.eat_word("splat") {
            self.expect(b'(')?;
            let lanes = self.context.types.lanes(ty).unwrap_or(0);
            self.list(b')', Self::typed_constant)?.repeat(lanes as usize)
        } else if self.eat(b'[') {
            self.list(b']', Self::typed_constant)?
        } else if self.eat(b'{') {
            self.list(b'}', Self::typed_constant)?
        } else if !self.eat(b'<') {
            return self.expected("a value");
        } else if self.eat(b'{') {
            let members = self.list(b'}', Self::typed_constant)?;
            self.expect(b'>')?;
            members
        } else {
            self.list(b'>', Self::typed_constant)?
        };
        let (types, constants) = (&self.context.types, &mut self.context.constants);
        let fits =
            |(index, &member)| types.member(ty, index).is_some_and(|(ty, _)| ty == constants.type_of(member));
        let all_fit = (types.is_aggregate(ty) || types.lanes(ty).is_some())
            && members.len() as u64 == types.member_count(ty)
            && (0..).zip(&members).all(fits);
        require(all_fit, start, "these members do not match the type before them")?;
        Ok(constants.intern(ty, Constant::Members(members)))
    }

    fn block_address(&mut self) -> Parsed<ConstantId> {
        self.expect(b'(')?;
        let function = self.global_name()?;
        self.expect(b',')?;
        let block = self.take(Kind::Local, "a label")?;
        self.expect(b')')?;
        let number = self.label_number(function, block.text);
        Ok(self.context.constants.intern(TypeId::POINTER, Constant::Label { function, number }))
    }

    fn constant_expression(&mut self) -> Parsed<ConstantId> {
        let opcode = self.advance();
        let Operation { op, args, ty } = self.operation(opcode, None)?;
        let args: Vec<ConstantId> = args.into_iter().filter_map(Value::constant).collect();
        let constants = &mut self.context.constants;
        let constant = match (&op, &constants[args[0]]) {
            (Op::Cast(Cast::Bits), _) if constants.type_of(args[0]) == ty => return Ok(args[0]),
            (Op::Offset { bytes, .. }, &Constant::Address { global, offset })
                if args.len() == 1 && ty == TypeId::POINTER =>
            {
                Constant::Address { global, offset: offset.wrapping_add(*bytes) }
            }
            _ => Constant::Expression(op, args),
        };
        Ok(constants.intern(ty, constant))
    }
}
