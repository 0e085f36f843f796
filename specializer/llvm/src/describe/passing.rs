//! What debug types leave out about a record: its alignment, and how it is passed.

use millsim_members::{Shape, Width};
use millsim_module::interface::{Passing, Piece, Record, RecordKind, Records, SourceType};
use rustc_hash::FxHashMap;

use crate::ir::{Type, TypeId, Types};
use crate::legalize::convention;

/// How the convention passes a `byval` or `sret` object of this type.
pub(super) fn of_object(types: &mut Types, ty: TypeId) -> Passing {
    let Some(tuple) = convention::tuple(types, ty) else { return Passing::Window };
    let piece = |(ty, offset)| Some(Piece { ty: operand(types, ty)?, offset: u32::try_from(offset).ok()? });
    tuple.into_iter().map(piece).collect::<Option<_>>().map_or(Passing::Unknown, Passing::Belt)
}

fn operand(types: &Types, ty: TypeId) -> Option<millsim_module::Type> {
    let width = Width::ALL.iter().copied().find(|width| width.bits() >= types.scalar_bits(ty))?;
    match ty {
        TypeId::POINTER => Some(millsim_module::Type::Pointer),
        _ => Shape::new(width, types.lanes(ty).unwrap_or(1)).map(Into::into),
    }
}

/// Works out what each record would be to LLVM. No record holds itself.
pub(super) struct Settler<'a> {
    pub types: &'a mut Types,
    pub records: &'a mut Records,
    /// Whether to say how records are passed, which only a Mill's convention tells.
    pub is_mill: bool,
    /// The records that are done, each with its type if that is certain.
    pub settled: FxHashMap<String, Option<TypeId>>,
}

impl Settler<'_> {
    pub fn settle(&mut self, name: &str) -> Option<TypeId> {
        if let Some(&known) = self.settled.get(name) {
            return known;
        }
        let mut record = self.records.get(name)?.clone();
        let members: Vec<_> = record.fields.iter().map(|field| self.llvm_type(&field.ty)).collect();
        record.align = record.align.max(self.natural_align(&record));
        let ty =
            members.into_iter().collect::<Option<_>>().and_then(|members| self.lay_out(&record, members));
        if self.is_mill {
            record.passing = self.passing(name, &record, ty);
        }
        self.records.0.insert(name.to_owned(), record);
        self.settled.insert(name.to_owned(), ty);
        ty
    }

    fn passing(&mut self, name: &str, record: &Record, ty: Option<TypeId>) -> Passing {
        let whole = SourceType::Record(name.to_owned());
        match (self.records.sole_scalar(&whole).and_then(SourceType::operand), ty) {
            _ if is_empty(self.records, record) => Passing::Belt(Vec::new()),
            (Some(ty), _) => Passing::Belt(vec![Piece { ty, offset: 0 }]),
            (None, Some(ty)) => of_object(self.types, ty),
            _ if u64::from(record.size) > convention::TUPLE_BYTES => Passing::Window,
            _ => Passing::Unknown,
        }
    }

    /// That of its most aligned field, or less if it is seen to be packed.
    fn natural_align(&mut self, record: &Record) -> u32 {
        let mut align = 1;
        let mut limit = 1 << record.size.trailing_zeros().min(31);
        for field in &record.fields {
            let own = match (&field.ty, self.llvm_type(&field.ty)) {
                // On a Mill, C aligns each number to its size, though an older data layout gives an `i128` less.
                (_, Some(ty)) if !self.is_mill && field.ty.record_name().is_none() => {
                    self.types.align(ty) as u32
                }
                (ty, _) => self.records.align(ty).unwrap_or(1),
            };
            align = align.max(own);
            if field.bits.is_none() && !field.offset.is_multiple_of(own) {
                limit = 1;
            }
        }
        align.min(limit)
    }

    /// Only where the record has no bit-field and needs no padding but the natural one: clang then has no choice.
    fn lay_out(&mut self, record: &Record, mut fields: Vec<TypeId>) -> Option<TypeId> {
        if record.fields.iter().any(|field| field.bits.is_some()) {
            return None;
        }
        if record.kind == RecordKind::Union {
            let types = &*self.types;
            let storage = fields.iter().rev().copied().max_by_key(|&ty| (types.align(ty), types.size(ty)))?;
            let length = u64::from(record.size).checked_sub(types.size(storage))?;
            fields = vec![storage, self.types.intern(Type::Array { element: TypeId::I8, length })];
        }
        let ty = self.types.intern(Type::Struct { fields, packed: false });
        let offsets = (0..).map_while(|index| self.types.member(ty, index)).map(|(_, offset)| offset);
        let is_natural =
            record.kind == RecordKind::Union || offsets.eq(record.fields.iter().map(|it| it.offset.into()));
        (is_natural && self.types.size(ty) == u64::from(record.size)).then_some(ty)
    }

    fn llvm_type(&mut self, ty: &SourceType) -> Option<TypeId> {
        let ty = match ty {
            SourceType::Record(name) => return self.settle(name),
            SourceType::Pointer { .. } => Type::Pointer,
            SourceType::Array { element, length } => {
                Type::Array { element: self.llvm_type(element)?, length: u64::from(*length) }
            }
            SourceType::Vector { element, lanes } => {
                Type::Vector { element: self.llvm_type(element)?, lanes: *lanes }
            }
            SourceType::Float(Width::Q) => return Some(TypeId::QUAD),
            number => Type::Integer(number.operand()?.width().bits()),
        };
        Some(self.types.intern(ty))
    }
}

/// Such a record vanishes from a signature.
pub(super) fn is_empty(records: &Records, record: &Record) -> bool {
    record.fields.iter().all(|field| records.size(&field.ty) == Some(0))
}
