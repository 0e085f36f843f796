//! Types.

use super::{Kind, Parsed, Parser, Token, error_at, require};
use crate::ir::{FloatKind, Type, TypeId};
use crate::limits::{
    INTEGER_BITS_LIMIT, LANE_LIMIT, VALUE_BYTES_LIMIT, VALUE_MEMBER_LIMIT, VECTOR_BYTES_LIMIT,
};
use crate::refusal::Refusal;

fn named_by(word: &str) -> Option<Type> {
    Some(match word {
        "ptr" => Type::Pointer,
        "void" => Type::Void,
        "label" | "metadata" | "token" => Type::Opaque,
        "half" => Type::Float(FloatKind::Half),
        "bfloat" => Type::Float(FloatKind::Brain),
        "float" => Type::Float(FloatKind::Single),
        "double" => Type::Float(FloatKind::Double),
        "x86_fp80" => Type::Float(FloatKind::X87),
        "fp128" => Type::Float(FloatKind::Quad),
        "ppc_fp128" => Type::Float(FloatKind::DoubleDouble),
        "x86_mmx" => Type::Integer(64),
        _ => {
            let is_number =
                |digits: &&str| !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit());
            Type::Integer(word.strip_prefix('i').filter(is_number)?.parse().unwrap_or(u32::MAX))
        }
    })
}

impl<'a> Parser<'a> {
    pub(super) fn at_type(&self) -> bool {
        match self.token.kind {
            Kind::Word => named_by(self.token.text).is_some(),
            kind => matches!(kind, Kind::Local | Kind::Mark(b'[' | b'{' | b'<')),
        }
    }

    /// A type whose layout is known.
    pub(super) fn ty(&mut self) -> Parsed<TypeId> {
        let start = self.token;
        let ty = self.unsettled_type()?;
        self.context.types.settle(ty).or_else(|message| error_at(start, message))?;
        Ok(ty)
    }

    /// The type of something in memory.
    pub(super) fn sized_type(&mut self) -> Parsed<TypeId> {
        let (start, ty) = (self.token, self.ty()?);
        self.require_sized(ty, start).map(|()| ty)
    }

    /// The type of an operand or a result.
    pub(super) fn value_type(&mut self) -> Parsed<TypeId> {
        let (start, ty) = (self.token, self.ty()?);
        self.require_value(ty, start).map(|()| ty)
    }

    pub(super) fn require_sized(&self, ty: TypeId, place: Token) -> Parsed<()> {
        let message = "this type has no size: it is or holds `void`, a function or an opaque type";
        require(self.context.types.is_sized(ty), place, message)
    }

    pub(super) fn require_value(&self, ty: TypeId, place: Token) -> Parsed<()> {
        self.require_sized(ty, place)?;
        let types = &self.context.types;
        if types.nested_members(ty) <= VALUE_MEMBER_LIMIT && types.size(ty) <= VALUE_BYTES_LIMIT {
            return Ok(());
        }
        let message = format!(
            "a struct or array value can have at most {VALUE_MEMBER_LIMIT} members and {VALUE_BYTES_LIMIT} bytes"
        );
        Err(Refusal::new(place.span(), message).advice("keep it in memory, and copy it with `llvm.memcpy`"))
    }

    pub(super) fn vector_type(&mut self, element: TypeId, lanes: u32, place: Token) -> Parsed<TypeId> {
        let types = &mut self.context.types;
        let is_scalar = types.bits(element) > 0 && types.lanes(element).is_none();
        require(is_scalar, place, "a vector holds integers, floats or pointers")?;
        if !(1..=LANE_LIMIT).contains(&lanes)
            || u64::from(types.bits(element) * lanes) > 8 * VECTOR_BYTES_LIMIT
        {
            let message =
                format!("a vector has from 1 to {LANE_LIMIT} lanes, and at most {VECTOR_BYTES_LIMIT} bytes");
            return error_at(place, message);
        }
        Ok(types.vector(element, lanes))
    }

    /// `%name = type ...`. A struct is a type of its own, and any other is a second name for its body.
    pub(super) fn type_definition(&mut self) -> Parsed<()> {
        let name = self.advance();
        self.expect(b'=')?;
        self.expect_word("type")?;
        let is_struct = self.at(b'{') || self.at(b'<') && self.peek().kind == Kind::Mark(b'{');
        let body = if self.eat_word("opaque") {
            self.context.types.intern(Type::Opaque)
        } else if is_struct {
            self.nested(Self::base_type)?
        } else {
            let body = self.unsettled_type()?;
            let is_new = self.named_types.insert(name.text, body).is_none();
            return require(
                is_new,
                name,
                "a type that is no struct must be defined once, and before it is used",
            );
        };
        let id = self.named_type(name.text);
        require(self.context.types[id] == Type::Pending, name, "this type is defined twice")?;
        self.context.types.define_named(id, body);
        Ok(())
    }

    fn named_type(&mut self, name: &'a str) -> TypeId {
        *self.named_types.entry(name).or_insert_with(|| self.context.types.declare_named())
    }

    fn unsettled_type(&mut self) -> Parsed<TypeId> {
        let mut ty = self.nested(Self::base_type)?;
        loop {
            if self.eat(b'*') {
                ty = TypeId::POINTER;
            } else if self.eat_word("addrspace") {
                self.skip_one()?;
            } else if self.eat(b'(') {
                let is_tail =
                    |parser: &mut Self| Ok(parser.eat_word("...") || parser.unsettled_type().map(|_| false)?);
                let tails = self.nested(|parser| parser.list(b')', is_tail))?;
                let fixed = tails.iter().filter(|&&tail| !tail).count();
                ty = self.context.types.intern(Type::Function {
                    result: ty,
                    fixed,
                    variadic: fixed < tails.len(),
                });
            } else {
                return Ok(ty);
            }
        }
    }

    fn base_type(&mut self) -> Parsed<TypeId> {
        if !self.at_type() {
            return self.expected("a type");
        }
        let start = self.advance();
        let ty = match start.kind {
            Kind::Local => return Ok(self.named_type(start.text)),
            Kind::Mark(b'{') => {
                Type::Struct { fields: self.list(b'}', Self::unsettled_type)?, packed: false }
            }
            Kind::Mark(b'<') if self.eat(b'{') => {
                let fields = self.list(b'}', Self::unsettled_type)?;
                self.expect(b'>')?;
                Type::Struct { fields, packed: true }
            }
            Kind::Mark(b'<') => {
                require(!self.at_word("vscale"), self.token, "scalable vectors are not supported")?;
                let (lanes, element) = self.repeated(b'>')?;
                return self.vector_type(element, lanes, start);
            }
            Kind::Mark(_) => {
                let (length, element) = self.repeated(b']')?;
                Type::Array { element, length }
            }
            _ => match named_by(start.text) {
                Some(Type::Pointer) => return Ok(TypeId::POINTER),
                Some(Type::Integer(0)) => Type::Struct { fields: vec![], packed: false },
                Some(Type::Integer(bits)) if bits > INTEGER_BITS_LIMIT => {
                    return error_at(start, format!("an integer can have at most {INTEGER_BITS_LIMIT} bits"));
                }
                ty => ty.unwrap_or(Type::Void),
            },
        };
        Ok(self.context.types.intern(ty))
    }

    /// `4 x i32`
    fn repeated<T: std::str::FromStr>(&mut self, close: u8) -> Parsed<(T, TypeId)> {
        let count = self.number()?;
        self.expect_word("x")?;
        let element = self.unsettled_type()?;
        self.expect(close)?;
        Ok((count, element))
    }
}
