//! Writes programs as conAsm.

mod data;
mod disassemble;
mod names;
mod op;

use std::fmt::Write;

pub use self::disassemble::{Disassembler, ListedEbb, ListedInstruction, ListedOp, Name};
use self::names::{Locals, Symbols};
use self::op::OpPrinter;
use super::listing::{Block, Declared, Instruction, Listing, Read, Statement};
use super::{slots, track};
use crate::bundle::{Bundle, Placed, Returns};
use crate::program::{Label, Note, Place, RoutineId, Scope};
use crate::text::lex::quote;
use crate::{BeltPosition, Member, Op, Program};

/// Where the source of an op is noted, if the op leaves room.
const PLACE_COLUMN: usize = 72;

/// The first line is this and the member's name.
const HEADING: &str = "// conAsm for ";

/// The name of the member that a text was printed for, if it still says so.
pub fn printed_for(text: &str) -> Option<&str> {
    Some(text.lines().next()?.strip_prefix(HEADING)?.trim())
}

/// The whole program. It assembles to the same bytes, if it is one that the member can hold.
pub fn print(program: &Program, member: &Member) -> String {
    let symbols = Symbols::new(program);
    let mut text = format!("{HEADING}{}\n", member.name);
    for id in program.routines.keys().filter(|&id| !program.routines[id].ebbs.is_empty()) {
        text.push('\n');
        routine(&mut text, program, &symbols, id, member);
    }
    if !program.data.is_empty() {
        text.push('\n');
    }
    for (id, datum) in &program.data {
        data::datum(&mut text, id, datum, &symbols);
    }
    text
}

/// One routine, as [`print`] would write it.
pub fn print_routine(program: &Program, id: RoutineId, member: &Member) -> String {
    let mut text = String::new();
    routine(&mut text, program, &Symbols::new(program), id, member);
    text
}

fn routine(text: &mut String, program: &Program, symbols: &Symbols, id: RoutineId, member: &Member) {
    let routine = &program.routines[id];
    let mut listing = Listing::new(id);
    for ebb in routine.ebbs.values() {
        let entry =
            ebb.entry.iter().take(member.belt as usize).map(|&name| Declared { name, shape: None }).collect();
        let instructions =
            ebb.bundles.iter().map(|bundle| instruction(bundle, &mut listing, member)).collect();
        listing.blocks.push(Block { entry, instructions, ..Block::default() });
    }
    let findings = if listing.blocks.is_empty() { Vec::new() } else { track::track(&listing, member) };
    let locals = Locals::new(&routine.names, &routine.scopes, &listing);
    let printer = OpPrinter { symbols, locals: &locals, listing: &listing, findings: &findings };

    _ = writeln!(text, "routine {} {{", symbols.routine(id));
    let bracketed = |place: Place| {
        Some(format!(" [{}:{}]", locals.sources().get(place.scope.as_u32() as usize)?, place.line))
    };
    for (tag, Scope { function, file, call }) in locals.sources().iter().zip(&routine.scopes) {
        let call = call.and_then(bracketed).unwrap_or_default();
        _ = writeln!(text, "    source {tag} {} {}{call};", quote(&**function), quote(&**file));
    }
    for (ebb, block) in &listing.blocks {
        let entry: Vec<String> = block.entry.iter().map(|&value| printer.declared(value)).collect();
        let entry = if entry.is_empty() { String::new() } else { format!("({})", entry.join(", ")) };
        _ = writeln!(text, "{}{entry}:", symbols.ebb(id, ebb));
        for statements in &block.instructions {
            if statements.is_empty() {
                text.push_str("    nop;\n");
            }
            for (index, statement) in statements.iter().enumerate() {
                let indent = if index == 0 { "    " } else { "      " };
                let end = if index + 1 == statements.len() { ';' } else { ',' };
                let line = format!("{indent}{}{end}", printer.statement(statement));
                _ = match statement.place.and_then(bracketed) {
                    Some(place) => writeln!(text, "{line:PLACE_COLUMN$}{place}"),
                    None => writeln!(text, "{line}"),
                };
            }
        }
    }
    text.push_str("}\n");
}

fn instruction(bundle: &Bundle<Label, Note>, listing: &mut Listing, member: &Member) -> Instruction {
    let mut statements: Instruction = bundle.ops().iter().map(|placed| statement(placed, listing)).collect();
    // Pinning the first op that would stray often brings the others of its kind home too.
    loop {
        let chosen = slots::choose(&statements, member).ok();
        let strays =
            |index: usize| chosen.as_ref().is_none_or(|chosen| chosen[index] != statements[index].slot);
        match (0..statements.len()).find(|&index| !statements[index].is_pinned && strays(index)) {
            Some(index) => statements[index].is_pinned = true,
            None => return statements,
        }
    }
}

fn statement(Placed { slot, op, note }: &Placed<Label, Note>, listing: &mut Listing) -> Statement {
    let mut names = note.reads.iter().copied().filter(|_| !matches!(op, Op::Rescue(_)));
    let mut read = |&position: &BeltPosition| {
        listing.reads.push(Read {
            position: Some(position),
            name: names.next(),
            is_checked: true,
            span: 0..0,
        })
    };
    let mask = if let Op::Rescue(mask) = *op { mask } else { 0 };
    let shapes =
        if let Op::Call { returns: Returns::Guarded(_, shapes), .. } = op { &shapes[..] } else { &[] };
    let result = |index| Declared { name: note.drops.get(index).copied(), shape: shapes.get(index).copied() };
    Statement {
        op: op.map(&mut read, |&label| label),
        kept: (0..u64::BITS - mask.leading_zeros())
            .filter(|at| mask >> at & 1 == 1)
            .map(|at| read(&BeltPosition(at as u8)))
            .collect(),
        results: (0..op.result_count()).map(result).collect(),
        slot: *slot,
        is_pinned: false,
        place: note.place,
        reason: note.reason.clone(),
        span: 0..0,
    }
}
