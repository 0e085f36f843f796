//! Types.

use super::{Kind, Parsed, Parser, error_at, require};
use crate::ir::{FloatKind, Type, TypeId};

/// Operations on wide integers and long vectors are unrolled, so their size has to be bounded.
const INTEGER_BITS_LIMIT: u32 = 1 << 16;
const LANE_LIMIT: u32 = 1 << 12;

fn named_by(word: &str) -> Option<Type> {
    Some(match word {
        "ptr" => Type::Pointer,
        "void" => Type::Void,
        "label" | "metadata" | "token" => Type::Marker,
        "half" => Type::Float(FloatKind::Half),
        "bfloat" => Type::Float(FloatKind::Brain),
        "float" => Type::Float(FloatKind::Single),
        "double" => Type::Float(FloatKind::Double),
        "x86_fp80" => Type::Float(FloatKind::X87),
        "fp128" => Type::Float(FloatKind::Quad),
        "ppc_fp128" => Type::Float(FloatKind::DoubleDouble),
        "x86_mmx" => Type::Integer(64),
        _ => Type::Integer(word.strip_prefix('i')?.parse().ok()?),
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

    /// `%name = type ...`
    pub(super) fn type_definition(&mut self) -> Parsed<()> {
        let name = self.advance();
        self.expect(b'=')?;
        self.expect_word("type")?;
        let body = if self.eat_word("opaque") {
            self.context.types.intern(Type::Struct { fields: vec![], packed: false })
        } else {
            self.unsettled_type()?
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
                let types = &self.context.types;
                let is_scalar = types.bits(element) > 0 && types.lanes(element).is_none();
                require(is_scalar, start, "a vector holds integers, floats or pointers")?;
                require((1..=LANE_LIMIT).contains(&lanes), start, "a vector has from 1 to 4096 lanes")?;
                Type::Vector { element, lanes }
            }
            Kind::Mark(_) => {
                let (length, element) = self.repeated(b']')?;
                Type::Array { element, length }
            }
            _ => match named_by(start.text) {
                Some(Type::Pointer) => return Ok(TypeId::POINTER),
                Some(Type::Integer(0)) => Type::Struct { fields: vec![], packed: false },
                Some(Type::Integer(bits)) if bits > INTEGER_BITS_LIMIT => {
                    return error_at(start, "integers of more than 65,536 bits are not supported");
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
