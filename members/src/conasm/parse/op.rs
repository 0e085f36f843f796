//! Reads one op with its operands and results.

use smallvec::{SmallVec, smallvec};

use super::RoutineParser;
use crate::bundle::{
    Address, Base, BaseRegister, Deferral, Guard, List, Popular, Register, Returns, Rights, Sense, Tag,
    Target,
};
use crate::conasm::listing::{Declared, Read, ReadId, Statement};
use crate::conasm::position_named;
use crate::ops::Computation;
use crate::program::Label;
use crate::text::Parsed;
use crate::text::lex::{Kind, Token};
use crate::{BeltPosition, Condition, Op, Opcode, Service, Slot, Width};

type TextOp = Op<ReadId, Label>;

const PREDICABLE: [Opcode; 5] = [Opcode::Store, Opcode::Call, Opcode::Br, Opcode::Retn, Opcode::Leave];

/// An op's name, taken apart: `brtr` has a sense, and `add.carry` a condition.
struct Mnemonic {
    opcode: Opcode,
    sense: Option<Sense>,
    condition: Option<Condition>,
}

fn is_operand(token: Token) -> bool {
    token.kind == Kind::Value || position_named(token.text).is_some()
}

impl RoutineParser<'_, '_> {
    pub(super) fn statement(&mut self) -> Parsed<Statement> {
        let name = self.cursor.take(Kind::Word, "an op")?;
        let mnemonic = self.mnemonic(name)?;
        let mut statement = Statement {
            op: Op::Trap,
            kept: List::new(),
            results: SmallVec::new(),
            slot: Slot(0),
            is_pinned: false,
            place: None,
            reason: None,
            span: name.span(),
        };
        self.cursor.expect("(")?;
        statement.op = self.op(&mnemonic, &mut statement)?;
        self.cursor.expect(")")?;
        statement.span = self.cursor.since(name);
        while let Some(result) = self.declared()? {
            statement.results.push(result);
        }
        self.match_results(&mut statement)
            .map_err(|problem| self.cursor.error(statement.span.clone(), problem))?;
        if self.cursor.eat("slot") {
            (statement.slot, statement.is_pinned) = (Slot(self.cursor.integer("a slot's number")?), true);
        }
        Ok(statement)
    }

    fn mnemonic(&self, token: Token) -> Parsed<Mnemonic> {
        let (name, suffix) =
            token.text.split_once('.').map_or((token.text, None), |(name, suffix)| (name, Some(suffix)));
        let predicated = Sense::ALL.iter().find_map(|&sense| {
            let opcode = Opcode::from_name(name.strip_suffix(sense.name())?)?;
            PREDICABLE.contains(&opcode).then_some((opcode, Some(sense)))
        });
        let (opcode, sense) =
            Opcode::from_name(name).map(|opcode| (opcode, None)).or(predicated).ok_or_else(|| {
                let senses = |opcode| Sense::ALL.iter().map(move |sense| format!("{opcode}{sense}"));
                let predicated: Vec<String> = PREDICABLE.iter().flat_map(senses).collect();
                let names = Opcode::ALL.iter().map(|opcode| opcode.name());
                let names = names.chain(predicated.iter().map(String::as_str)).chain(["nop", "source"]);
                self.cursor.error(token.span(), format!("there is no op `{name}`")).suggest(name, names)
            })?;
        let condition = suffix.and_then(Condition::from_name).filter(|_| opcode.takes_condition());
        if let (Some(suffix), None) = (suffix, condition) {
            let error = self.cursor.error(token.span(), format!("`{name}` has no condition `{suffix}`"));
            let known =
                Condition::ALL.iter().map(|condition| condition.name()).filter(|_| opcode.takes_condition());
            return Err(error.suggest(suffix, known));
        }
        Ok(Mnemonic { opcode, sense, condition })
    }

    /// A call expects as many results as it names. Another op names all of its results or none.
    fn match_results(&self, Statement { op, results, .. }: &mut Statement) -> Result<(), String> {
        match op {
            Op::Call { .. } if results.len() > self.member.belt as usize => {
                return Err(format!("this call has more results than {}'s belt holds", self.member.name));
            }
            Op::Call { returns: Returns::Count(count), .. } => *count = results.len() as u8,
            Op::Call { returns: Returns::Guarded(_, shapes), .. } => {
                let given = results.iter().map(|result| result.shape).collect::<Option<_>>();
                *shapes = given.ok_or("a predicated call needs the shape of each result, as in `%sum: w`")?;
            }
            _ if results.is_empty() => *results = smallvec![Declared::default(); op.result_count()],
            _ => {}
        }
        let (wanted, named) = (op.result_count(), results.len());
        if named == wanted {
            Ok(())
        } else {
            Err(format!("this op drops {wanted} result(s), but names {named}"))
        }
    }

    /// Steps over the comma before an argument, if it is not the first.
    fn argument(&mut self) -> Parsed<&mut Self> {
        if !matches!(self.cursor.previous().text, "(" | "[") {
            self.cursor.expect(",")?;
        }
        Ok(self)
    }

    fn has_argument(&self) -> bool {
        !self.cursor.is_at(")") && !self.cursor.is_at("]")
    }

    fn op(&mut self, mnemonic: &Mnemonic, statement: &mut Statement) -> Parsed<TextOp> {
        let guard = match mnemonic.sense {
            Some(sense) => Some(Guard { sense, predicate: self.operand()? }),
            None => None,
        };
        Ok(match mnemonic.opcode {
            Opcode::Rd => self.read()?,
            Opcode::Fill => Op::Fill { shape: self.cursor.shape()?, offset: self.number("an offset")? },
            Opcode::Con => self.constant()?,
            Opcode::Load => {
                Op::Load { shape: self.cursor.shape()?, address: self.address()?, deferral: self.deferral()? }
            }
            Opcode::Pickup => Op::Pickup(self.tag()?),
            Opcode::Lea => Op::Lea(self.address()?),
            Opcode::Exfill => Op::Exfill { shape: self.cursor.shape()?, offset: self.number("an offset")? },
            Opcode::Stackf => Op::Stackf(self.number("a number of bytes")?),
            Opcode::Alloca => Op::Alloca(self.operand()?),
            Opcode::Dealloca => Op::Dealloca(self.operand()?),
            Opcode::Args => Op::Args(self.number("a number of bytes")?),
            Opcode::Scratchf => Op::Scratchf(self.number("a number of bytes")?),
            Opcode::Retire => {
                let mut shapes = SmallVec::new();
                while self.has_argument() {
                    shapes.push(self.argument()?.cursor.shape()?);
                }
                Op::Retire(shapes)
            }
            Opcode::Pass => {
                Op::Pass { rights: self.rights()?, start: self.operand()?, bytes: self.operand()? }
            }
            Opcode::Grant => Op::Grant {
                rights: self.rights()?,
                turf: self.operand()?,
                start: self.operand()?,
                bytes: self.operand()?,
            },
            Opcode::Revoke => {
                Op::Revoke { turf: self.operand()?, start: self.operand()?, bytes: self.operand()? }
            }
            Opcode::Call => Op::Call {
                target: self.target()?,
                arguments: self.list()?,
                returns: guard.map_or(Returns::Count(0), |guard| Returns::Guarded(guard, SmallVec::new())),
            },
            Opcode::Outcall => Op::Outcall {
                service: self.cursor.one_of("a service such as `write`", Service::ALL, Service::name)?,
                arguments: self.list()?,
            },
            Opcode::Pick => Op::Pick {
                selector: self.operand()?,
                chosen: self.operand()?,
                otherwise: if self.has_argument() { Some(self.operand()?) } else { None },
            },
            Opcode::Spill => Op::Spill { value: self.operand()?, offset: self.number("an offset")? },
            Opcode::Store => Op::Store { guard, address: self.address()?, value: self.operand()? },
            Opcode::Exspill => Op::Exspill { value: self.operand()?, offset: self.number("an offset")? },
            Opcode::Refuse => Op::Refuse(self.tag()?),
            Opcode::Rescue => {
                statement.kept = self.list()?;
                let last = BeltPosition(self.member.belt as u8 - 1);
                let positions =
                    statement.kept.iter().map(|&id| self.listing.reads[id].position.unwrap_or(last));
                Op::Rescue(positions.fold(0, |mask, position| mask | 1 << position.0))
            }
            Opcode::Br => Op::Br {
                guard,
                target: self.target()?,
                list: if self.has_argument() { Some(self.list()?) } else { None },
            },
            Opcode::Retn => Op::Retn { guard, list: self.list()? },
            Opcode::Inner => Op::Inner { target: self.target()?, list: self.list()? },
            Opcode::Leave => Op::Leave { guard, target: self.target()?, list: self.list()? },
            Opcode::Unwind => {
                Op::Unwind { frame: self.operand()?, target: self.operand()?, value: self.operand()? }
            }
            Opcode::Trap => {
                if self.has_argument() {
                    statement.reason = Some(self.cursor.take_name(Kind::Text, "a reason in quotes")?.into());
                }
                Op::Trap
            }
            opcode => self.compute(Computation { opcode, shape: None, condition: mnemonic.condition })?,
        })
    }

    fn compute(&mut self, mut computation: Computation) -> Parsed<TextOp> {
        let (opcode, signature) = (computation.opcode, computation.row().signature);
        if signature.makes_shape() {
            computation.shape = Some(self.cursor.shape()?);
        }
        let (mut operands, mut immediate) = (List::new(), None);
        for index in 0..signature.operands() {
            if !self.has_argument() {
                return Err(self
                    .cursor
                    .expected("another operand")
                    .advice(format!("`{opcode}` takes {}", signature.rule())));
            }
            if self.argument()?.cursor.is_at_number() && index == 1 && opcode.takes_immediate() {
                let advice = format!(
                    "an immediate is from 0 to {}; drop another number with `con`",
                    self.member.belt - 1
                );
                let number: u8 =
                    self.cursor.integer("an immediate").map_err(|error| error.advice(&advice))?;
                if u32::from(number) >= self.member.belt {
                    return Err(self
                        .cursor
                        .error(self.cursor.previous().span(), "this is out of range for an immediate")
                        .advice(advice));
                }
                immediate = Some(number);
            } else {
                operands.push(self.bare_operand()?);
            }
        }
        Ok(Op::Compute { computation, operands, immediate })
    }

    fn read(&mut self) -> Parsed<TextOp> {
        if self.cursor.second().text != "," {
            let what = "a register, or a shape and a constant as in `rd(w, 0)`";
            return Ok(Op::Read(self.cursor.one_of(what, Register::ALL, Register::name)?));
        }
        let shape = self.cursor.shape()?;
        if self.argument()?.cursor.eat("-") {
            return self.cursor.expect("1").map(|()| Op::Popular(Popular::MinusOne, shape));
        }
        Ok(Op::Popular(self.cursor.one_of("0, 1, -1 or `none`", Popular::ALL, Popular::name)?, shape))
    }

    fn constant(&mut self) -> Parsed<TextOp> {
        let width = self.cursor.one_of("a width such as `w`", Width::ALL, Width::name)?;
        if self.argument()?.cursor.is_at_number() {
            return Ok(Op::Con(width, self.cursor.bits(width)?));
        }
        if width != Width::D {
            return Err(self.cursor.expected("a number").advice("an address has the width `d`"));
        }
        Ok(Op::ConAddress { label: self.label()?, offset: self.cursor.offset()? })
    }

    fn number<T: TryFrom<i128>>(&mut self, what: &str) -> Parsed<T> {
        self.argument()?.cursor.integer(what)
    }

    fn rights(&mut self) -> Parsed<Rights> {
        self.cursor.one_of("`r`, `w` or `rw`", Rights::ALL, Rights::name)
    }

    fn tag(&mut self) -> Parsed<Tag> {
        self.argument()?.cursor.expect("tag")?;
        self.cursor.integer("a tag").map(Tag)
    }

    fn deferral(&mut self) -> Parsed<Deferral> {
        Ok(match self.cursor.second().kind {
            _ if !self.has_argument() => Deferral::Delay(self.member.latency.d1 as u8),
            Kind::Word => Deferral::Tagged(self.tag()?),
            _ => Deferral::Delay(self.number("a delay")?),
        })
    }

    fn operand(&mut self) -> Parsed<ReadId> {
        self.argument()?.bare_operand()
    }

    /// `b3`, `%x`, `b3 %x` or `b3 ~%x`.
    fn bare_operand(&mut self) -> Parsed<ReadId> {
        if !is_operand(self.cursor.peek()) {
            let error = self.cursor.expected("an operand such as `b0` or `%x`");
            return Err(if self.cursor.is_at_number() {
                error.advice("drop this number with `con` first")
            } else {
                error
            });
        }
        let (first, belt) = (self.cursor.peek(), self.member.belt);
        let position = match position_named(first.text) {
            Some(number) if number >= belt => {
                return Err(self
                    .cursor
                    .error(first.span(), format!("{}'s belt ends at b{}", self.member.name, belt - 1)));
            }
            number => number.inspect(|_| _ = self.cursor.advance()).map(|number| BeltPosition(number as u8)),
        };
        let is_checked = !self.cursor.eat("~");
        let name =
            if !is_checked || self.cursor.peek().kind == Kind::Value { Some(self.value()?) } else { None };
        let span = self.cursor.since(first);
        Ok(self.listing.reads.push(Read { position, name, is_checked, span }))
    }

    /// The remaining arguments, which may stand in brackets.
    fn list(&mut self) -> Parsed<List<ReadId>> {
        let has_brackets =
            self.cursor.is_at("[") || (self.cursor.is_at(",") && self.cursor.second().text == "[");
        if has_brackets {
            self.argument()?.cursor.advance();
        }
        let mut list = List::new();
        while self.has_argument() {
            list.push(self.operand()?);
            if list.len() > self.member.belt as usize {
                let message = format!("this list is longer than {}'s belt", self.member.name);
                return Err(self.cursor.error(self.cursor.previous().span(), message));
            }
        }
        if has_brackets {
            self.cursor.expect("]")?;
        }
        Ok(list)
    }

    fn label(&mut self) -> Parsed<Label> {
        self.symbols.label(self.cursor, Some(self.listing.routine))
    }

    fn target(&mut self) -> Parsed<Target<ReadId, Label>> {
        if is_operand(self.argument()?.cursor.peek()) {
            self.bare_operand().map(Target::Belt)
        } else {
            self.label().map(Target::Direct)
        }
    }

    fn address(&mut self) -> Parsed<Address<ReadId>> {
        if !self.argument()?.cursor.eat("[") {
            return Err(self.cursor.expected("an address such as `[%p + %i * 4 + 8]`"));
        }
        let base = match is_operand(self.cursor.peek()) {
            true => Base::Belt(self.bare_operand()?),
            false => Base::Register(self.cursor.one_of(
                "an operand, `fp`, `dp`, `inp` or `outp`",
                BaseRegister::ALL,
                BaseRegister::name,
            )?),
        };
        let mut index = None;
        if is_operand(self.cursor.second()) && self.cursor.eat("+") {
            let operand = self.bare_operand()?;
            let scale = if self.cursor.eat("*") { self.cursor.integer("a scale")? } else { 1 };
            let error =
                || self.cursor.error(self.cursor.previous().span(), "a scale must be 1, 2, 4, 8 or 16");
            index = Some((operand, Width::from_bytes(scale).ok_or_else(error)?));
        }
        let offset = self.cursor.offset()?;
        self.cursor.expect("]")?;
        Ok(Address { base, index, offset })
    }
}
