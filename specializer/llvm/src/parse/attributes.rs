//! Attributes, and the words around a definition.

use super::{Kind, Parsed, Parser, require};
use crate::ir::{FunctionHints, Linkage, Passing, TypeId};

impl FunctionHints {
    pub(super) fn note(&mut self, attribute: &str) {
        self.always_inline |= attribute == "alwaysinline";
        self.never_inline |= attribute == "noinline";
        self.for_size |= matches!(attribute, "optsize" | "minsize");
    }

    pub(super) fn merge(&mut self, other: FunctionHints) {
        self.always_inline |= other.always_inline;
        self.never_inline |= other.never_inline;
        self.for_size |= other.for_size;
    }
}

pub(super) fn linkage_named(word: &str) -> Option<Linkage> {
    Some(match word {
        "private" | "internal" | "appending" => Linkage::Internal,
        "weak" | "weak_odr" | "linkonce" | "linkonce_odr" | "extern_weak" => Linkage::Weak,
        "common" => Linkage::Common,
        "available_externally" => Linkage::AvailableExternally,
        _ => return None,
    })
}

impl Parser<'_> {
    /// Everything between `define`, `declare` or `call` and the result's type.
    pub(super) fn result_attributes(&mut self) -> Parsed<(Linkage, Passing)> {
        let (mut linkage, mut passing) = (Linkage::External, Passing::default());
        while !self.at_type() {
            match self.token.kind {
                Kind::Word | Kind::Text => {
                    linkage = linkage_named(self.token.text).unwrap_or(linkage);
                    self.attribute(&mut passing)?;
                }
                Kind::Metadata | Kind::Number => self.skip_one()?,
                _ => return self.expected("a type"),
            }
        }
        Ok((linkage, passing))
    }

    /// Those between a parameter's or an argument's type and its value.
    pub(super) fn parameter_attributes(&mut self) -> Parsed<Passing> {
        let mut passing = Passing::default();
        while self.token.kind == Kind::Text || self.token.kind == Kind::Word && !self.at_constant_word() {
            self.attribute(&mut passing)?;
        }
        Ok(passing)
    }

    fn attribute(&mut self, passing: &mut Passing) -> Parsed<()> {
        match self.advance().text {
            "noalias" => passing.no_alias = true,
            "byval" => passing.by_value = Some(self.type_in_parentheses()?),
            "sret" => passing.struct_result = Some(self.type_in_parentheses()?),
            _ if self.at(b'(') || self.eat(b'=') => self.skip_one()?,
            "align" => passing.align = Some(self.alignment()?),
            _ => {}
        }
        Ok(())
    }

    /// LLVM claims an alignment of 2^32 for the null pointer, which is more than anything needs.
    pub(super) fn alignment(&mut self) -> Parsed<u32> {
        let token = self.token;
        let align: u64 = self.number()?;
        require(align.is_power_of_two(), token, "an alignment is a power of two")?;
        Ok(align.min(1 << 30) as u32)
    }

    fn type_in_parentheses(&mut self) -> Parsed<TypeId> {
        self.expect(b'(')?;
        let ty = self.sized_type()?;
        self.expect(b')')?;
        Ok(ty)
    }

    /// `attributes #0 = { ... }`
    pub(super) fn attribute_group(&mut self) -> Parsed<()> {
        let name = self.take(Kind::Hash, "the number of an attribute group")?;
        self.expect(b'=')?;
        self.expect(b'{')?;
        let mut hints = FunctionHints::default();
        while !self.eat(b'}') {
            hints.note(self.token.text);
            self.skip_one()?;
        }
        self.attribute_groups.insert(name.text, hints);
        Ok(())
    }
}
