//! From C's debug types to source types and records.

use std::collections::VecDeque;

use millsim_members::Width;
use millsim_module::interface::{Bits, DEPTH_LIMIT, Field, Passing, Record, RecordKind, Records, SourceType};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::{DebugType, Encoding, Item, Metadata, NodeId, Tag};

/// Each record that it finishes has an alignment of 1, unless its source asks for more, and no way of passing.
pub(super) struct Reader<'a> {
    metadata: &'a Metadata,
    /// Only on a Mill is `long double` an IEEE quad for sure.
    has_quads: bool,
    names: FxHashMap<NodeId, String>,
    taken: FxHashSet<String>,
    /// Records that have a name, and whose fields are still to be read.
    waiting: VecDeque<NodeId>,
    records: Records,
}

impl<'a> Reader<'a> {
    /// Names each record that has a tag or a `typedef`.
    pub fn new(metadata: &'a Metadata, has_quads: bool) -> Self {
        let (names, taken, waiting, records) = Default::default();
        let mut reader = Self { metadata, has_quads, names, taken, waiting, records };
        let mut types: Vec<_> =
            metadata.nodes.keys().filter_map(|&id| Some((id, metadata.ty(id)?))).collect();
        types.retain(|(_, ty)| !ty.name.is_empty());
        types.sort_by_key(|&(id, ty)| (ty.tag == Tag::Typedef, id.0));
        for (id, ty) in types {
            let record = if ty.tag == Tag::Typedef { ty.base } else { Some(id) };
            let is_record = |&id: &NodeId| metadata.ty(id).is_some_and(|ty| matches!(ty.tag, Tag::Record(_)));
            record.filter(is_record).map(|record| reader.name(record, &ty.name));
        }
        reader
    }

    /// `None` for a type that we cannot describe. A record with no name of its own is called `fallback`.
    pub fn source_type(&mut self, id: NodeId, fallback: &str) -> Option<SourceType> {
        self.within(id, fallback, DEPTH_LIMIT - 1)
    }

    pub fn finish(mut self) -> Records {
        while let Some(id) = self.waiting.pop_front() {
            let name = self.names[&id].clone();
            let record = self.record(id, &name);
            self.records.0.extend(record.map(|record| (name, record)));
        }
        self.records
    }

    fn name(&mut self, record: NodeId, wanted: &str) -> String {
        let name = self.names.entry(record).or_insert_with(|| {
            self.waiting.push_back(record);
            let name =
                if self.taken.contains(wanted) { format!("{wanted}.{}", record.0) } else { wanted.into() };
            self.taken.insert(name.clone());
            name
        });
        name.clone()
    }

    fn within(&mut self, id: NodeId, fallback: &str, room: u32) -> Option<SourceType> {
        let (ty, room) = (self.metadata.ty(id)?, room.checked_sub(1)?);
        match ty.tag {
            Tag::Basic(encoding) => self.basic(ty, encoding),
            Tag::Typedef | Tag::Const | Tag::Transparent => self.within(ty.base?, fallback, room),
            Tag::Function => Some(SourceType::Function),
            Tag::Record(_) => Some(SourceType::Record(self.name(id, fallback))),
            Tag::Pointer => {
                let target = ty.base.and_then(|base| self.within(base, fallback, room));
                let is_const = self.is_const(ty.base);
                Some(SourceType::Pointer { target: Box::new(target.unwrap_or(SourceType::Void)), is_const })
            }
            Tag::Array => {
                let lengths: Vec<u32> = self.elements(ty).map(|range| range.count).collect();
                let element = self.within(ty.base?, fallback, room.checked_sub(lengths.len() as u32)?)?;
                let array = |element, &length| SourceType::Array { element: Box::new(element), length };
                Some(lengths.iter().rev().fold(element, array))
            }
            Tag::Vector => {
                let lanes = self.elements(ty).next()?.count;
                let vector =
                    SourceType::Vector { element: Box::new(self.within(ty.base?, fallback, room)?), lanes };
                vector.operand().map(|_| vector)
            }
            Tag::Member | Tag::Range | Tag::Other => None,
        }
    }

    fn is_const(&self, id: Option<NodeId>) -> bool {
        let ty = |id: Option<NodeId>| self.metadata.ty(id?);
        let inner = |outer: &&DebugType| {
            ty(outer.base.filter(|_| matches!(outer.tag, Tag::Typedef | Tag::Transparent)))
        };
        std::iter::successors(ty(id), inner).take(DEPTH_LIMIT as usize).any(|ty| ty.tag == Tag::Const)
    }

    fn elements(&self, ty: &DebugType) -> impl Iterator<Item = &'a DebugType> + use<'a> {
        let metadata = self.metadata;
        ty.elements.into_iter().flat_map(move |list| metadata.tuple(list)).filter_map(
            move |item| match item {
                &Item::Node(id) => metadata.ty(id),
                _ => None,
            },
        )
    }

    fn basic(&mut self, ty: &DebugType, encoding: Encoding) -> Option<SourceType> {
        let width = |bits: u64| Width::ALL.iter().copied().find(|width| u64::from(width.bits()) == bits);
        let float = |bits| {
            let is_ieee = |&width: &Width| width > Width::B && (width < Width::Q || self.has_quads);
            width(bits).filter(is_ieee).filter(|_| ty.name != "__bf16").map(SourceType::Float)
        };
        match encoding {
            _ if ty.name.contains("_BitInt") => None,
            Encoding::Signed if ty.name == "char" => Some(SourceType::Char),
            Encoding::Signed => width(ty.bits).map(SourceType::Signed),
            Encoding::Unsigned => width(ty.bits).map(SourceType::Unsigned),
            Encoding::Bool => Some(SourceType::Bool),
            Encoding::Float => float(ty.bits),
            Encoding::Complex => {
                let (part, size) = (float(ty.bits / 2)?, ty.bits as u32 / 8);
                let field =
                    |name: &str, offset| Field { name: name.into(), ty: part.clone(), offset, bits: None };
                let (name, fields) = (format!("complex.{part}"), vec![field("re", 0), field("im", size / 2)]);
                let record =
                    Record { kind: RecordKind::Struct, size, align: 1, fields, passing: Passing::Unknown };
                self.records.0.entry(name.clone()).or_insert(record);
                Some(SourceType::Record(name))
            }
        }
    }

    /// `None` if it is only declared.
    fn record(&mut self, id: NodeId, name: &str) -> Option<Record> {
        let ty = self.metadata.ty(id).filter(|ty| !ty.is_declaration)?;
        let Tag::Record(kind) = ty.tag else { return None };
        let members = self.elements(ty).filter(|member| member.tag == Tag::Member).enumerate();
        let fields = members.filter_map(|(index, member)| self.field(member, name, index)).collect();
        let (size, align) = (u32::try_from(ty.bits / 8).ok()?, u32::try_from(ty.align_bits / 8).ok()?.max(1));
        let asked = self.elements(ty).filter_map(|member| u32::try_from(member.align_bits / 8).ok());
        Some(Record { kind, size, align: asked.fold(align, u32::max), fields, passing: Passing::Unknown })
    }

    /// A member that we cannot describe is its bytes.
    fn field(&mut self, member: &DebugType, record: &str, index: usize) -> Option<Field> {
        let fallback = match member.name.is_empty() {
            true => format!("{record}.{index}"),
            false => format!("{record}.{}", member.name),
        };
        let (offset, size) = (u32::try_from(member.offset_bits / 8).ok()?, u32::try_from(member.bits).ok()?);
        let bits =
            member.is_bit_field.then_some(Bits { first: (member.offset_bits % 8) as u32, count: size });
        let bytes = SourceType::Array { element: Box::new(SourceType::Unsigned(Width::B)), length: size / 8 };
        let ty = self.source_type(member.base?, &fallback).or(bits.is_none().then_some(bytes))?;
        let is_padding = bits.is_some() && member.name.is_empty();
        (!is_padding).then(|| Field { name: member.name.clone(), ty, offset, bits })
    }
}
