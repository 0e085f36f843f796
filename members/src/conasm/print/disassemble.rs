//! Reads an image's code back, op by op, with its conAsm and what the notes say.

use std::ops::Range;
use std::sync::Arc;

use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;

use super::names::{Locals, Symbols};
use super::op::OpPrinter;
use super::statement;
use crate::bundle::{MachineOp, Placed};
use crate::conasm::listing::{Block, Declared, Listing, Statement};
use crate::data::DatumId;
use crate::encoding::{Decoded, Encoding, slots_needed};
use crate::program::{EbbId, Label, Note, Place, RoutineId, ValueName};
use crate::{BeltPosition, Image, Member, Op, Slot, Width};

/// A value's name, with its `%`.
pub type Name = Arc<str>;

#[derive(Debug)]
pub struct ListedEbb {
    /// As conAsm spells it.
    pub label: String,
    pub address: u64,
    /// The front of the belt on entry, `b0` first.
    pub entry: Vec<Option<Name>>,
    /// There are none if the bytes do not decode.
    pub instructions: Vec<ListedInstruction>,
}

#[derive(Debug)]
pub struct ListedInstruction {
    /// The addresses of its halves.
    pub flow: Range<u64>,
    pub exu: Range<u64>,
    /// In the order in which they act.
    pub ops: Vec<ListedOp>,
}

#[derive(Debug)]
pub struct ListedOp {
    pub op: MachineOp,
    /// Its first slot, and how many it takes.
    pub slot: Slot,
    pub slots: u32,
    pub text: String,
    pub place: Option<Place>,
    /// In the order of [`Op::operands`]; for a `rescue`, what it keeps.
    pub reads: Vec<(BeltPosition, Option<Name>)>,
    /// One for each result, first result first.
    pub drops: Vec<Option<Name>>,
}

pub struct Disassembler<'a> {
    image: &'a Image,
    member: Member,
    encoding: Encoding,
    symbols: Symbols,
    labels: FxHashMap<u64, Label>,
}

impl<'a> Disassembler<'a> {
    pub fn new(image: &'a Image, member: &Member) -> Self {
        let code = image.routines.iter().enumerate().flat_map(|(routine, info)| {
            let label = move |ebb| Label::Code(RoutineId::new(routine), EbbId::new(ebb));
            info.ebbs.iter().enumerate().map(move |(ebb, info)| (info.address, label(ebb)))
        });
        let data =
            image.data.iter().enumerate().map(|(id, datum)| (datum.address, Label::Data(DatumId::new(id))));
        let routines =
            image.routines.iter().map(|info| (&*info.name, info.ebbs.iter().map(|ebb| &*ebb.name)));
        Self {
            image,
            member: member.clone(),
            encoding: Encoding::new(member),
            symbols: Symbols::of_names(routines, image.data.iter().map(|datum| &*datum.name)),
            labels: code.chain(data).collect(),
        }
    }

    /// The EBBs of the routine at this index in the image.
    pub fn routine(&self, id: RoutineId) -> Vec<ListedEbb> {
        let (info, mut listing) = (&self.image.routines[id.index()], Listing::new(id));
        let mut decoded: Vec<Vec<Decoded>> = Vec::new();
        for ebb in &info.ebbs {
            let found = self.encoding.decode_ebb(self.image.code_through(ebb.address), ebb.address);
            let found = found.map_or(Vec::new(), |ebb| ebb.instructions);
            let mut notes = ebb.notes.iter().cloned();
            let mut listed = |placed| statement(&self.labelled(placed, notes.next()), &mut listing);
            let instructions =
                found.iter().map(|it| it.bundle.ops().iter().map(&mut listed).collect()).collect();
            let entry = ebb.entry.iter().map(|&name| Declared { name, shape: None }).collect();
            listing.blocks.push(Block { entry, instructions, ..Block::default() });
            decoded.push(found);
        }
        let locals = Locals::new(&info.names, &info.scopes, &listing);
        // The names are taken on trust.
        let findings: Vec<_> =
            listing.reads.values().map(|read| Ok((read.position.unwrap_or(BeltPosition(0)), None))).collect();
        let printer =
            OpPrinter { symbols: &self.symbols, locals: &locals, listing: &listing, findings: &findings };
        let ebbs =
            listing.blocks.iter().zip(decoded).zip(&info.ebbs).map(|(((ebb, block), decoded), info)| {
                let instruction =
                    |(Decoded { bundle, flow, exu }, statements): (Decoded, &Vec<Statement>)| {
                        let ops = bundle.into_ops().into_iter().zip(statements);
                        let ops = ops.map(|(placed, statement)| self.listed(placed.op, statement, &printer));
                        ListedInstruction { flow, exu, ops: ops.collect() }
                    };
                ListedEbb {
                    label: self.symbols.ebb(id, ebb).to_owned(),
                    address: info.address,
                    entry: block.entry.iter().map(|value| spelled(value.name, &locals)).collect(),
                    instructions: decoded.into_iter().zip(&block.instructions).map(instruction).collect(),
                }
            });
        ebbs.collect()
    }

    fn labelled(&self, Placed { slot, op, .. }: &Placed<u64, ()>, note: Option<Note>) -> Placed<Label, Note> {
        let label = |address: &u64| self.labels.get(address).copied();
        let op = match *op {
            Op::Con(Width::D, bits) if let Some(label) = label(&(bits as u64)) => {
                Op::ConAddress { label, offset: 0 }
            }
            // A datum that the image lacks is printed as a question mark.
            _ => op.map(|&at| at, |to| label(to).unwrap_or(Label::Data(DatumId::new(self.image.data.len())))),
        };
        Placed { slot: *slot, op, note: note.unwrap_or_default() }
    }

    fn listed(&self, op: MachineOp, statement: &Statement, printer: &OpPrinter) -> ListedOp {
        let reads = statement.op.operands().into_iter().chain(statement.kept.iter().copied());
        let reads = reads.map(|id| &printer.listing.reads[id]);
        ListedOp {
            slot: statement.slot,
            slots: slots_needed(&op, &self.member),
            op,
            text: printer.statement(statement),
            place: statement.place,
            reads: reads
                .filter_map(|read| Some((read.position?, spelled(read.name, printer.locals))))
                .collect(),
            drops: statement.results.iter().map(|result| spelled(result.name, printer.locals)).collect(),
        }
    }
}

fn spelled(name: Option<ValueName>, locals: &Locals) -> Option<Name> {
    name.map(|name| locals.value(name).into())
}
