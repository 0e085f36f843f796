//! Calls and inline assembly.

use smallvec::smallvec;

use super::body::Body;
use super::operations::Operation;
use super::{Parsed, Parser, error_at, require};
use crate::ir::{Assembly, Call, Op, Passing, Type, TypeId, Values};

impl<'a> Parser<'a> {
    /// What follows `call`, `invoke` or `callbr`, up to the labels or the metadata.
    pub(super) fn call(&mut self, body: &mut Body<'a>) -> Parsed<Operation> {
        let allocates = self.result_attributes()?.1.no_alias;
        let start = self.token;
        let written = self.ty()?;
        let (ty, declared) = match self.context.types[written] {
            Type::Function { result, fixed, variadic } => (result, Some((fixed, variadic))),
            _ => (written, None),
        };
        self.context.types.settle(ty).or_else(|message| error_at(start, message))?;
        if ty != TypeId::VOID {
            self.require_value(ty, start)?;
        }
        let assembly = if self.eat_word("asm") { Some(self.assembly()?) } else { None };
        let mut args: Values = match assembly {
            Some(_) => smallvec![],
            None => smallvec![self.value(body, TypeId::POINTER)?],
        };
        self.expect(b'(')?;
        let passing = self.list(b')', |parser| {
            if parser.eat_word("metadata") || parser.eat_word("...") {
                return parser.skip_item().map(|()| None);
            }
            let (ty, passing) = parser.passed_type()?;
            args.push(parser.value(body, ty)?);
            Ok(Some(passing))
        })?;
        let is_complete = declared.is_none_or(|(fixed, variadic)| variadic || fixed == passing.len());
        let fixed = declared.and_then(|(fixed, variadic)| variadic.then_some(fixed));
        let passing: Vec<Passing> = passing.into_iter().flatten().collect();
        let message = "this call does not have the number of arguments that its type says";
        require(is_complete && fixed.unwrap_or(0) <= passing.len(), start, message)?;
        while self.on_same_line() && !self.at(b',') && !self.at_word("to") {
            self.skip_one()?;
        }
        let op = assembly.map_or_else(
            || Op::Call(Box::new(Call { passing, fixed, allocates, ..Call::default() })),
            Op::Assembly,
        );
        Ok(Operation { op, args, ty })
    }

    fn assembly(&mut self) -> Parsed<Box<Assembly>> {
        while ["sideeffect", "alignstack", "inteldialect", "unwind"].iter().any(|word| self.eat_word(word)) {}
        let text = self.text()?;
        self.expect(b',')?;
        Ok(Box::new(Assembly { text, constraints: self.text()? }))
    }
}
