//! Reads one op or transfer, from its mnemonic on.

use millsim_members::bundle::{Guard, List, Register, Rights, Sense};
use millsim_members::text::Parsed;
use millsim_members::text::lex::{Kind, Token};
use millsim_members::text::number::Reading;
use millsim_members::{Condition, Diagnostic, Opcode, Service, Width};

use super::body::{Body, Statement};
use super::syntax::{parenthesized, separated, value_type};
use crate::builder::Values;
use crate::genasm::implied;
use crate::graph::Test;
use crate::limits::Part;
use crate::{Access, Address, Callee, Edge, Operation, Terminator, Value};

/// The words that can start a line, besides the op table's computations.
const OTHER_MNEMONICS: &str = "con vectorbytes addr label rd pick lea load store alloca dealloca args window call \
    outcall pass grant revoke unsupported br brtr brfl switch jump catch retn unwind trap local source";

impl<'a> Body<'_, 'a> {
    pub(super) fn statement(&mut self, results: &mut Values) -> Parsed<Statement> {
        let mnemonic = self.cursor().take(Kind::Word, "an op")?;
        match self.terminator(mnemonic.text)? {
            Some(terminator) => Ok(Statement::End(terminator)),
            None => self.operation(mnemonic, results).map(Statement::Op),
        }
    }

    fn operation(&mut self, mnemonic: Token<'a>, results: &mut Values) -> Parsed<Operation> {
        Ok(match mnemonic.text {
            "con" => {
                let result = self.stated_type(mnemonic, results)?;
                self.literal(result, Reading::Integer)?
            }
            "vectorbytes" => Operation::VectorBytes,
            "addr" if self.cursor().peek().kind == Kind::Local => Operation::Local(self.local()?),
            "addr" => Operation::Symbol { symbol: self.parser.symbol()?, offset: self.cursor().offset()? },
            "label" => Operation::Label(self.block()?),
            "rd" => Operation::Read(self.cursor().one_of("a register", Register::ALL, Register::name)?),
            "pick" => {
                let [selector, chosen] = self.operands()?;
                let otherwise = self.cursor().eat(",").then(|| self.operand()).transpose()?;
                Operation::Pick { selector, chosen, otherwise }
            }
            "lea" => Operation::Lea(self.address()?),
            "load" => {
                self.stated_type(mnemonic, results)?;
                Operation::Load { address: self.address()?, access: self.access()? }
            }
            "store" => {
                let address = self.address()?;
                self.cursor().expect(",")?;
                Operation::Store {
                    address,
                    value: self.operand()?,
                    access: self.access()?,
                    guard: self.guard()?,
                }
            }
            "alloca" => Operation::Alloca(self.operand()?),
            "dealloca" => Operation::Dealloca(self.operand()?),
            "args" => Operation::Args(self.cursor().count()?),
            "window" => Operation::Window,
            "call" => self.call()?,
            "outcall" => {
                if results.is_empty() {
                    results.push(self.untyped_value()?);
                }
                let service = self.cursor().one_of("a service", Service::ALL, Service::name)?;
                Operation::Outcall { service, arguments: self.arguments()? }
            }
            "pass" => {
                let (rights, [start, bytes]) = (self.rights()?, self.operands()?);
                Operation::Pass { rights, start, bytes }
            }
            "grant" => {
                let (rights, [turf, start, bytes]) = (self.rights()?, self.operands()?);
                Operation::Grant { rights, turf, start, bytes }
            }
            "revoke" => {
                self.operands().map(|[turf, start, bytes]| Operation::Revoke { turf, start, bytes })?
            }
            "unsupported" => Operation::Unsupported(self.cursor().string()?.into()),
            _ => self.computation(mnemonic, results)?,
        })
    }

    fn computation(&mut self, mnemonic: Token<'a>, results: &Values) -> Parsed<Operation> {
        let (name, condition) =
            mnemonic.text.split_once('.').map_or((mnemonic.text, None), |(a, b)| (a, Some(b)));
        let opcode = Opcode::from_name(name).filter(|opcode| opcode.row().compute.is_some());
        let opcode = opcode.ok_or_else(|| self.unknown_op(mnemonic, name))?;
        let condition = condition.map(|name| {
            Condition::from_name(name).ok_or_else(|| {
                let error = self.cursor().error(mnemonic.span(), format!("there is no condition `{name}`"));
                error.suggest(name, Condition::ALL.iter().map(|condition| condition.name()))
            })
        });
        let condition = condition.transpose()?;
        if implied::makes_shape(opcode) {
            self.stated_type(mnemonic, results)?;
        }
        let reading = if implied::reads_floats(opcode) { Reading::Float } else { Reading::Integer };
        let operands = separated(self, |body| body.operand_as(reading))?.into();
        Ok(Operation::Compute { opcode, condition, operands })
    }

    fn unknown_op(&self, mnemonic: Token, name: &str) -> Diagnostic {
        let error = |message| self.parser.cursor.error(mnemonic.span(), message);
        if Opcode::from_name(name).is_some() && !OTHER_MNEMONICS.split(' ').any(|known| known == name) {
            return error(format!("`{name}` is not an op of the abstract Mill")).advice(
                "the specializer adds it where a member needs it; write conAsm to place it yourself",
            );
        }
        let computations = Opcode::ALL.iter().filter(|opcode| opcode.row().compute.is_some());
        let known = computations.map(|opcode| opcode.name()).chain(OTHER_MNEMONICS.split(' '));
        error(format!("there is no op `{}`", mnemonic.text)).suggest(name, known)
    }

    /// Reads the type that follows a mnemonic, and gives it to the one result.
    fn stated_type(&mut self, mnemonic: Token, results: &Values) -> Parsed<Value> {
        let ty = value_type(self.cursor())?;
        let problem = match results[..] {
            [result] if self.notes.untyped.contains(&result) => {
                self.set_type(result, ty);
                return Ok(result);
            }
            [result] if self.function.ty(result).matches(ty) => return Ok(result),
            [result] => format!("gives a `{ty}` here, but its result is a `{}`", self.function.ty(result)),
            _ => format!("gives one result, not {}", results.len()),
        };
        Err(self.cursor().error(mnemonic.span(), format!("`{}` {problem}", mnemonic.text)))
    }

    fn call(&mut self) -> Parsed<Operation> {
        let callee = if self.cursor().eat("*") || self.cursor().peek().kind == Kind::Value {
            Callee::Indirect(self.operand()?)
        } else {
            Callee::Direct(self.parser.symbol()?)
        };
        let arguments = self.arguments()?;
        let window = self.cursor().eat("window").then(|| self.operand()).transpose()?;
        Ok(Operation::Call { callee, arguments, window, guard: self.guard()? })
    }

    fn terminator(&mut self, mnemonic: &str) -> Parsed<Option<Terminator>> {
        let next = self.cursor().peek();
        Ok(Some(match mnemonic {
            "br" if matches!(next.kind, Kind::Word | Kind::Text) && next.text != "none" => {
                Terminator::Br(self.edge()?)
            }
            "br" => self.branch(Test::Either)?,
            "brtr" => self.branch(Test::Exactly(Sense::True))?,
            "brfl" => self.branch(Test::Exactly(Sense::False))?,
            "switch" => self.switch()?,
            "jump" => {
                let target = self.operand()?;
                let edges = if self.cursor().eat(",") { separated(self, Self::edge)? } else { Vec::new() };
                Terminator::Jump { target, edges }
            }
            "catch" => Terminator::Catch { next: self.edge()?, handler: self.later_edge()? },
            "retn" if self.cursor().is_at_line_end() || next.text == "line" => Terminator::Retn(List::new()),
            "retn" => Terminator::Retn(separated(self, Self::operand)?.into()),
            "unwind" => {
                self.operands().map(|[frame, target, value]| Terminator::Unwind { frame, target, value })?
            }
            "trap" => Terminator::Trap,
            _ => return Ok(None),
        }))
    }

    fn branch(&mut self, test: Test) -> Parsed<Terminator> {
        Ok(Terminator::Branch {
            test,
            predicate: self.operand()?,
            edges: [self.later_edge()?, self.later_edge()?],
        })
    }

    /// The value's type may not be known yet, so keys are read as `q` and cut to size afterwards.
    fn switch(&mut self) -> Parsed<Terminator> {
        let value = self.operand()?;
        let mut cases = Vec::new();
        loop {
            if !self.cursor().eat(",") {
                return Err(self.cursor().expected("`,` and more cases, the last of them `default`"));
            }
            let key = if self.cursor().eat("default") { None } else { Some(self.cursor().bits(Width::Q)?) };
            self.cursor().expect(":")?;
            match key {
                Some(key) => cases.push((key, self.edge()?)),
                None => return Ok(Terminator::Switch { value, cases, default: self.edge()? }),
            }
        }
    }

    fn later_edge(&mut self) -> Parsed<Edge> {
        self.cursor().expect(",")?;
        self.edge()
    }

    fn edge(&mut self) -> Parsed<Edge> {
        let target = self.block()?;
        self.parser.count(Part::Edge, 1)?;
        let arguments = if self.cursor().peek().text == "(" { self.arguments()? } else { List::new() };
        Ok(Edge { target, arguments, weight: self.cursor().setting("weight")? })
    }

    fn arguments(&mut self) -> Parsed<List<Value>> {
        parenthesized(self, Self::operand).map(List::from)
    }

    fn operands<const N: usize>(&mut self) -> Parsed<[Value; N]> {
        let mut operands = [self.operand()?; N];
        for operand in &mut operands[1..] {
            self.cursor().expect(",")?;
            *operand = self.operand()?;
        }
        Ok(operands)
    }

    fn address(&mut self) -> Parsed<Address> {
        self.cursor().expect("[")?;
        let base = self.operand()?;
        let mut ahead = self.cursor().ahead();
        let has_index = ahead.next().is_some_and(|sign| sign.text == "+")
            && ahead.next().is_some_and(|term| {
                term.kind != Kind::Number || ahead.next().is_some_and(|after| matches!(after.text, "*" | ":"))
            });
        let mut index = None;
        if has_index {
            self.cursor().advance();
            index = Some((self.operand()?, if self.cursor().eat("*") { self.scale()? } else { Width::B }));
        }
        let offset = self.cursor().offset()?;
        self.cursor().expect("]")?;
        Ok(Address { base, index, offset })
    }

    fn scale(&mut self) -> Parsed<Width> {
        let span = self.cursor().peek().span();
        Width::from_bytes(self.cursor().count()?)
            .ok_or_else(|| self.cursor().error(span, "a scale is 1, 2, 4, 8 or 16"))
    }

    fn access(&mut self) -> Parsed<Access> {
        if self.cursor().eat("alias") {
            return self.alias_class().map(Access::Typed);
        }
        Ok(if self.cursor().eat("volatile") { Access::Volatile } else { Access::Plain })
    }

    fn guard(&mut self) -> Parsed<Option<Guard<Value>>> {
        let keyword = |sense| if sense == Sense::True { "if" } else { "unless" };
        let Some(sense) = self.cursor().eat_one_of(Sense::ALL, keyword) else { return Ok(None) };
        Ok(Some(Guard { sense, predicate: self.operand()? }))
    }

    fn rights(&mut self) -> Parsed<Rights> {
        self.cursor().one_of("rights", Rights::ALL, Rights::name)
    }
}
