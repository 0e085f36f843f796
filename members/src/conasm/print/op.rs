//! Writes one op with its operands and results.

use std::fmt::Write;

use super::names::{Locals, Symbols};
use crate::bundle::{Address, Base, Deferral, Tag, Target};
use crate::conasm::listing::{Declared, Listing, ReadId, Statement};
use crate::conasm::track::Finding;
use crate::program::Label;
use crate::text::lex::quote;
use crate::text::number::{self, Reading, displacement};
use crate::{Op, Width};

pub(super) struct OpPrinter<'a> {
    pub symbols: &'a Symbols,
    pub locals: &'a Locals,
    pub listing: &'a Listing,
    pub findings: &'a [Finding],
}

fn tag(Tag(number): Tag) -> String {
    format!("tag {number}")
}

impl OpPrinter<'_> {
    pub fn declared(&self, Declared { name, shape }: Declared) -> String {
        let name = name.map_or("_", |name| self.locals.value(name));
        shape.map_or(name.to_owned(), |shape| format!("{name}: {shape}"))
    }

    pub fn statement(&self, statement: &Statement) -> String {
        let Statement { op, results, .. } = statement;
        let mut text = op.opcode().to_string();
        text.extend(op.guard().map(|guard| guard.sense.name()));
        if let Op::Compute { computation, .. } = op {
            text.extend(computation.condition.map(|condition| format!(".{condition}")));
        }
        let mut arguments = self.arguments(statement);
        arguments.splice(..0, op.guard().map(|guard| self.operand(&guard.predicate)));
        _ = write!(text, "({})", arguments.join(", "));
        if matches!(op, Op::Call { .. }) || results.iter().any(|result| result.name.is_some()) {
            results.iter().for_each(|&result| _ = write!(text, " {}", self.declared(result)));
        }
        if statement.is_pinned {
            _ = write!(text, " slot {}", statement.slot.0);
        }
        text
    }

    /// All but the predicate.
    fn arguments(&self, statement: &Statement) -> Vec<String> {
        let operands = |ids: &[ReadId]| ids.iter().map(|id| self.operand(id)).collect::<Vec<_>>();
        let after = |first: String, ids: &[ReadId]| [vec![first], operands(ids)].concat();
        let listed = |ids: &[ReadId]| format!("[{}]", operands(ids).join(", "));
        match &statement.op {
            Op::Popular(popular, shape) => vec![shape.to_string(), popular.to_string()],
            Op::Read(register) => vec![register.to_string()],
            Op::Fill { offset, shape } | Op::Exfill { offset, shape } => {
                vec![shape.to_string(), offset.to_string()]
            }
            &Op::Con(width, bits) => vec![width.to_string(), number::write(bits, width, Reading::Integer)],
            &Op::ConAddress { label, offset: bytes } => {
                vec![Width::D.to_string(), self.label(label) + &displacement(bytes.into())]
            }
            Op::Compute { computation, operands: ids, immediate } => {
                let mut arguments = operands(ids);
                let second = arguments.len().min(1);
                arguments.splice(second..second, immediate.map(|number| number.to_string()));
                arguments.splice(..0, computation.shape.map(|shape| shape.to_string()));
                arguments
            }
            Op::Load { shape, address, deferral } => {
                let deferral = match *deferral {
                    Deferral::Delay(delay) => delay.to_string(),
                    Deferral::Tagged(number) => tag(number),
                };
                vec![shape.to_string(), self.address(address), deferral]
            }
            &Op::Pickup(number) | &Op::Refuse(number) => vec![tag(number)],
            Op::Lea(address) => vec![self.address(address)],
            Op::Stackf(bytes) | Op::Args(bytes) | Op::Scratchf(bytes) => vec![bytes.to_string()],
            Op::Retire(shapes) => shapes.iter().map(ToString::to_string).collect(),
            Op::Pass { rights, .. } | Op::Grant { rights, .. } => {
                after(rights.to_string(), &statement.op.operands())
            }
            Op::Alloca(_) | Op::Dealloca(_) | Op::Revoke { .. } | Op::Pick { .. } | Op::Unwind { .. } => {
                operands(&statement.op.operands())
            }
            Op::Call { target, arguments, .. } => after(self.target(target), arguments),
            Op::Outcall { service, arguments } => after(service.to_string(), arguments),
            Op::Spill { value, offset } | Op::Exspill { value, offset } => {
                vec![self.operand(value), offset.to_string()]
            }
            Op::Store { address, value, .. } => vec![self.address(address), self.operand(value)],
            Op::Rescue(_) => statement.kept.iter().map(|&id| self.kept(id)).collect(),
            Op::Br { target, list: None, .. } => vec![self.target(target)],
            Op::Br { target, list: Some(list), .. }
            | Op::Inner { target, list }
            | Op::Leave { target, list, .. } => {
                vec![self.target(target), listed(list)]
            }
            Op::Retn { list, .. } => operands(list),
            Op::Trap => statement.reason.iter().map(|reason| quote(&**reason)).collect(),
        }
    }

    fn operand(&self, &id: &ReadId) -> String {
        let read = &self.listing.reads[id];
        let position = read.position.expect("a program's operands have positions");
        let mark = if self.findings[id.as_u32() as usize].is_ok() { "" } else { "~" };
        read.name.map_or_else(
            || position.to_string(),
            |name| format!("{position} {mark}{}", self.locals.value(name)),
        )
    }

    /// A `rescue` has no names in its note, so these are the tracker's.
    fn kept(&self, id: ReadId) -> String {
        match self.findings[id.as_u32() as usize] {
            Ok((position, Some(name))) => format!("{position} {}", self.locals.value(name)),
            _ => self.operand(&id),
        }
    }

    fn label(&self, label: Label) -> String {
        self.symbols.label(label, Some(self.listing.routine))
    }

    fn target(&self, target: &Target<ReadId, Label>) -> String {
        match target {
            &Target::Direct(label) => self.label(label),
            Target::Belt(id) => self.operand(id),
        }
    }

    fn address(&self, address: &Address<ReadId>) -> String {
        let base = match &address.base {
            Base::Register(register) => register.to_string(),
            Base::Belt(id) => self.operand(id),
        };
        let index = address.index.map_or(String::new(), |(id, scale)| match scale.bytes() {
            1 => format!(" + {}", self.operand(&id)),
            scale => format!(" + {} * {scale}", self.operand(&id)),
        });
        format!("[{base}{index}{}]", displacement(address.offset.into()))
    }
}
