//! Constants.

use super::operations::{Operation, is_operation};
use super::{Kind, Parsed, Parser, Token, error_at, lexer, numbers, require};
use crate::ir::{Bits, Cast, Constant, ConstantId, Op, Type, TypeId, Value};
use crate::limits::CONSTANT_BYTES_LIMIT;
use crate::refusal::Refusal;

const WRONG_TYPE: &str = "this constant has the wrong type";
pub(super) const WRONG_MEMBERS: &str = "these members do not match the type before them";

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
        require(self.context.constants.type_of(constant) == ty, start, WRONG_TYPE)?;
        self.require_room(0, start).map(|()| constant)
    }

    /// Whether the constants so far leave room for so many more bytes.
    pub(super) fn require_room(&self, bytes: u64, place: Token) -> Parsed<()> {
        if self.context.constants.bytes_held() + bytes <= CONSTANT_BYTES_LIMIT {
            return Ok(());
        }
        let message =
            format!("a module can have at most {} MiB of initialized data", CONSTANT_BYTES_LIMIT >> 20);
        Err(Refusal::new(place.span(), message)
            .advice("start with zeros, and fill it in when the program runs"))
    }

    pub(super) fn number_of_type(&mut self, ty: TypeId) -> Parsed<Bits> {
        let token = self.advance();
        let bits = match self.context.types[ty] {
            Type::Integer(width) => numbers::integer(token.text, width),
            Type::Float(kind) => numbers::float(token.text, kind),
            _ => None,
        };
        bits.map_or_else(|| error_at(token, "this is not a number of the type before it"), Ok)
    }

    /// `c"..."`
    pub(super) fn string_of_type(&mut self, ty: TypeId) -> Parsed<Vec<u8>> {
        let (start, string) = (self.advance(), self.take(Kind::Text, "a string")?);
        if string.text.contains(char::REPLACEMENT_CHARACTER) {
            return error_at(string, "this string is not UTF-8; write its other bytes as `\\XX`");
        }
        let bytes = lexer::unescape(string.text);
        match self.context.types[ty] {
            Type::Array { element: TypeId::I8, length } if length == bytes.len() as u64 => Ok(bytes),
            _ => error_at(start, format!("{WRONG_TYPE}: it is `[{} x i8]`", bytes.len())),
        }
    }

    /// The items between the brackets of an array, a struct or a vector.
    pub(super) fn members<T>(&mut self, member: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        if self.eat(b'[') {
            self.list(b']', member)
        } else if self.eat(b'{') {
            self.list(b'}', member)
        } else if !self.eat(b'<') {
            self.expected("a value")
        } else if self.eat(b'{') {
            let members = self.list(b'}', member)?;
            self.expect(b'>').map(|()| members)
        } else {
            self.list(b'>', member)
        }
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
            // An `i0` is read as an empty struct.
            (Kind::Number, "0") if types.size(ty) == 0 => constants.zero(types, ty),
            (kind, text) if kind == Kind::Number || kind == Kind::Word && text.get(1..3) == Some("0x") => {
                let bits = self.number_of_type(ty)?;
                return Ok(self.context.constants.intern(ty, Constant::Bits(bits)));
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
        if self.at_word("c") {
            let bytes = self.string_of_type(ty)?;
            return Ok(self.context.constants.intern(ty, Constant::Bytes(bytes)));
        }
        let members = if self.eat_word("splat") {
            self.expect(b'(')?;
            let lane = self.typed_constant()?;
            self.expect(b')')?;
            vec![lane; self.context.types.lanes(ty).unwrap_or(0) as usize]
        } else {
            self.members(Self::typed_constant)?
        };
        let (types, constants) = (&self.context.types, &mut self.context.constants);
        let fits =
            |(index, &member)| types.member(ty, index).is_some_and(|(ty, _)| ty == constants.type_of(member));
        let all_fit = (types.is_aggregate(ty) || types.lanes(ty).is_some())
            && members.len() as u64 == types.member_count(ty)
            && (0..).zip(&members).all(fits);
        require(all_fit, start, WRONG_MEMBERS)?;
        Ok(constants.intern(ty, Constant::Members(members)))
    }

    fn block_address(&mut self) -> Parsed<ConstantId> {
        self.expect(b'(')?;
        let function = self.global_name()?;
        self.expect(b',')?;
        let block = self.take(Kind::Local, "a label")?;
        self.expect(b')')?;
        self.block_addresses.push((function, block));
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
