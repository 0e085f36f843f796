//! From listings to routines: slots, positions, and the errors that finding them can give.

use super::belt::Doubt;
use super::listing::{Block, Listing, Read, ReadId, Statement};
use super::parse::{ParsedFile, ParsedRoutine};
use super::part::{Part, Undefined};
use super::slots;
use super::track::{Complaint, Finding, track};
use crate::bundle::{Bundle, Placed};
use crate::encoding::Encoding;
use crate::program::{Ebb, Label, Note, Routine, ValueName};
use crate::text::Source;
use crate::text::lex::spell;
use crate::{Diagnostic, Member, Op, Program};

pub(super) fn part(file: ParsedFile, source: Source, member: &Member) -> Result<Part, Diagnostic> {
    let encoding = Encoding::new(member);
    let mut program = Program { data: file.data, ..Program::default() };
    for ParsedRoutine { mut routine, mut listing } in file.routines {
        for block in listing.blocks.values_mut() {
            check_ending(block, source)?;
            place(block, source, member)?;
        }
        let findings = track(&listing, member);
        let mut assembler =
            Assembler { source, encoding: &encoding, listing: &listing, findings, names: &mut routine.names };
        assembler.check_reads()?;
        routine.ebbs = listing.blocks.values().map(|block| assembler.ebb(block)).collect::<Result<_, _>>()?;
        program.routines.push(routine);
    }
    let uses = file.undefined.into_iter();
    let uses = uses.map(|(name, span)| (program.routines.push(Routine { name, ..Routine::default() }), span));
    Ok(Part { undefined: Undefined::new(uses.collect(), source), program })
}

fn check_ending(block: &Block, source: Source) -> Result<(), Diagnostic> {
    let mut instructions = block.instructions.iter();
    let Some(transfer) = instructions.find_map(|ops| ops.iter().find(|statement| statement.op.ends_ebb()))
    else {
        let message = format!("the EBB `{}` does not end in an unpredicated transfer", block.name);
        return Err(source
            .error(block.end.clone(), message)
            .advice("control never falls through: add a `br` or a `retn`"));
    };
    if instructions.next().is_some() {
        let message = "this transfer ends its EBB, but instructions follow it";
        return Err(source.error(transfer.span.clone(), message).advice("give the next instruction a label"));
    }
    Ok(())
}

fn place(block: &mut Block, source: Source, member: &Member) -> Result<(), Diagnostic> {
    for statements in &mut block.instructions {
        let chosen = slots::choose(statements, member).map_err(|misfit| {
            source.error(statements[misfit.statement].span.clone(), misfit.message).advice(misfit.advice)
        })?;
        statements.iter_mut().zip(chosen).for_each(|(statement, slot)| statement.slot = slot);
        statements.sort_by_key(|statement| statement.op.turn(statement.slot));
    }
    Ok(())
}

struct Assembler<'a> {
    source: Source<'a>,
    encoding: &'a Encoding,
    listing: &'a Listing,
    findings: Vec<Finding>,
    names: &'a mut Vec<Box<str>>,
}

impl Assembler<'_> {
    fn name(&self, name: ValueName) -> &str {
        &self.names[name.as_u32() as usize]
    }

    /// A name that nothing drops comes first, since it can be the cause of other complaints.
    fn check_reads(&self) -> Result<(), Diagnostic> {
        let complaints = self.listing.reads.values().zip(&self.findings);
        let complaints = complaints.filter_map(|(read, finding)| Some((read, finding.err()?)));
        match complaints.min_by_key(|&(read, complaint)| (complaint != Complaint::Undefined, read.span.start))
        {
            Some((read, complaint)) => Err(self.explain(read, complaint)),
            None => Ok(()),
        }
    }

    fn explain(&self, read: &Read, complaint: Complaint) -> Diagnostic {
        let plain = read.name.map_or("", |name| self.name(name));
        let line = |offset| self.source.line_of(offset);
        let (problem, advice): (String, String) = match complaint {
            Complaint::Undefined => {
                let others = self.names.iter().map(|name| &**name).filter(|&name| name != plain);
                let message = format!("no op drops `%{}`, and no label lists it", spell(plain));
                return self.source.error(read.span.clone(), message).suggest(plain, others);
            }
            Complaint::Elsewhere(position) => {
                (format!("is at {position} here"), "correct the position, or leave it out".into())
            }
            Complaint::InFlight(wait) => (
                "has not dropped yet".into(),
                match wait {
                    0 => "it drops at the end of this instruction's op phase".into(),
                    1 => "it drops at the end of the next instruction's op phase".into(),
                    _ => format!("it drops at the end of the op phase {wait} instructions after this one"),
                },
            ),
            Complaint::LaterPhase(phase) => (
                "has not dropped yet".into(),
                format!(
                    "its op is in this instruction's {phase} phase, and an op sees only what earlier phases dropped"
                ),
            ),
            Complaint::FellOff(offset) => (
                "has fallen off the belt".into(),
                match offset {
                    None => "keep it with `rescue` or `spill`".into(),
                    Some(offset) => format!(
                        "it fell off in the instruction at line {}; keep it with `rescue` or `spill`",
                        line(offset)
                    ),
                },
            ),
            Complaint::NotRescued(offset) => (
                "is no longer on the belt".into(),
                format!("the `rescue` at line {} did not keep it", line(offset)),
            ),
            Complaint::Lost(Doubt::Width(operand)) => (
                format!(
                    "cannot be found: the latency of the op at line {} depends on a width that is not known",
                    line(self.listing.reads[operand].span.start)
                ),
                "give that op's operand a shape where it is named, as in `%x: w`".into(),
            ),
            Complaint::Lost(Doubt::Flight) => (
                "cannot be found: the ways into this EBB differ in what they have in flight".into(),
                "let those results drop before the branch, or make them up with `retire`".into(),
            ),
            Complaint::Absent | Complaint::Lost(Doubt::Join) => (
                "is not on the belt here".into(),
                "drop it earlier, or pass it to this EBB and name it after the label, as in `loop(%x):`"
                    .into(),
            ),
        };
        self.source.error(read.span.clone(), format!("`%{}` {problem}", spell(plain))).advice(advice)
    }

    /// A note names all of an op's operands or none, so the rest get names that are empty.
    fn all_or_none<T: FromIterator<ValueName>>(
        &mut self,
        names: impl Iterator<Item = Option<ValueName>> + Clone,
    ) -> T {
        let has_names = names.clone().any(|name| name.is_some());
        let mut fresh = || {
            self.names.push("".into());
            ValueName::from_u32(self.names.len() as u32 - 1)
        };
        names.filter(|_| has_names).map(|name| name.unwrap_or_else(&mut fresh)).collect()
    }

    fn placed(&mut self, statement: &Statement) -> Result<Placed<Label, Note>, Diagnostic> {
        let position = |id: &ReadId| self.findings[id.as_u32() as usize].expect("the reads were checked").0;
        let op = match statement.op {
            Op::Rescue(_) => Op::Rescue(statement.kept.iter().fold(0, |mask, id| mask | 1 << position(id).0)),
            _ => statement.op.map(position, |&label| label),
        };
        self.encoding
            .check_fields(&op)
            .map_err(|problem| self.source.error(statement.span.clone(), problem))?;
        let reads = &self.listing.reads;
        let note = Note {
            place: statement.place,
            reads: self.all_or_none(statement.op.operands().iter().map(|&id| reads[id].name)),
            drops: self.all_or_none(statement.results.iter().map(|result| result.name)),
            reason: statement.reason.clone(),
        };
        Ok(Placed { slot: statement.slot, op, note })
    }

    fn ebb(&mut self, block: &Block) -> Result<Ebb, Diagnostic> {
        let mut bundles = Vec::with_capacity(block.instructions.len());
        for statements in &block.instructions {
            bundles.push(Bundle::new(
                statements.iter().map(|statement| self.placed(statement)).collect::<Result<_, _>>()?,
            ));
        }
        Ok(Ebb {
            name: block.name.clone(),
            entry: block.entry.iter().map(|value| value.name).collect(),
            bundles,
        })
    }
}
