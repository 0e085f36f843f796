//! Interned types, with their sizes and field offsets.

use cranelift_entity::{PrimaryMap, entity_impl};
use rustc_hash::FxHashMap;

use super::DataLayout;
use crate::limits::{TYPE_BYTES_LIMIT, TYPE_DEPTH_LIMIT};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct TypeId(u32);
entity_impl!(TypeId, "type");

impl TypeId {
    pub const VOID: TypeId = TypeId(0);
    pub const POINTER: TypeId = TypeId(1);
    pub const I1: TypeId = TypeId(2);
    pub const I8: TypeId = TypeId(3);
    pub const I16: TypeId = TypeId(4);
    pub const I32: TypeId = TypeId(5);
    pub const I64: TypeId = TypeId(6);
    pub const I128: TypeId = TypeId(7);
    pub const FLOAT: TypeId = TypeId(8);
    pub const DOUBLE: TypeId = TypeId(9);
    pub const QUAD: TypeId = TypeId(10);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FloatKind {
    Half,
    Brain,
    Single,
    Double,
    X87,
    Quad,
    DoubleDouble,
}

impl FloatKind {
    pub fn bits(self) -> u32 {
        match self {
            FloatKind::Half | FloatKind::Brain => 16,
            FloatKind::Single => 32,
            FloatKind::Double => 64,
            FloatKind::X87 => 80,
            FloatKind::Quad | FloatKind::DoubleDouble => 128,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Void,
    /// `label`, `metadata`, `token`, and a struct whose fields are not given.
    Opaque,
    Pointer,
    Integer(u32),
    Float(FloatKind),
    Vector {
        element: TypeId,
        lanes: u32,
    },
    Array {
        element: TypeId,
        length: u64,
    },
    Struct {
        fields: Vec<TypeId>,
        packed: bool,
    },
    Function {
        result: TypeId,
        fixed: usize,
        variadic: bool,
    },
    /// A named type whose definition has not been read yet.
    Pending,
}

#[derive(Clone, Default)]
struct Layout {
    size: u64,
    align: u64,
    offsets: Vec<u64>,
    depth: u32,
    /// Those at every depth.
    members: u64,
    /// Whether it is or holds what nothing can store, such as `void`.
    is_unsized: bool,
}

pub struct Types {
    data_layout: DataLayout,
    entries: PrimaryMap<TypeId, (Type, Option<Layout>)>,
    interned: FxHashMap<Type, TypeId>,
}

impl Default for Types {
    fn default() -> Self {
        let mut types = Types {
            data_layout: DataLayout::default(),
            entries: PrimaryMap::new(),
            interned: FxHashMap::default(),
        };
        let integers = [1, 8, 16, 32, 64, 128].map(Type::Integer);
        let floats = [FloatKind::Single, FloatKind::Double, FloatKind::Quad].map(Type::Float);
        for ty in [Type::Void, Type::Pointer].into_iter().chain(integers).chain(floats) {
            types.intern(ty);
        }
        types
    }
}

impl std::ops::Index<TypeId> for Types {
    type Output = Type;

    fn index(&self, id: TypeId) -> &Type {
        &self.entries[id].0
    }
}

impl Types {
    pub fn set_data_layout(&mut self, data_layout: DataLayout) {
        self.data_layout = data_layout;
        self.entries.values_mut().for_each(|entry| entry.1 = None);
        for id in self.entries.keys() {
            self.entries[id].1 = self.compute_layout(id);
        }
    }

    pub fn intern(&mut self, ty: Type) -> TypeId {
        if let Some(&id) = self.interned.get(&ty) {
            return id;
        }
        let id = self.entries.push((ty.clone(), None));
        self.entries[id].1 = self.compute_layout(id);
        self.interned.insert(ty, id);
        id
    }

    pub fn integer(&mut self, bits: u32) -> TypeId {
        self.intern(Type::Integer(bits))
    }

    pub fn vector(&mut self, element: TypeId, lanes: u32) -> TypeId {
        self.intern(Type::Vector { element, lanes })
    }

    /// `element`, in as many lanes as `model` has.
    pub fn shaped_like(&mut self, model: TypeId, element: TypeId) -> TypeId {
        self.lanes(model).map_or(element, |lanes| self.vector(element, lanes))
    }

    pub fn declare_named(&mut self) -> TypeId {
        self.entries.push((Type::Pending, None))
    }

    pub fn define_named(&mut self, id: TypeId, body: TypeId) {
        self.entries[id] = self.entries[body].clone();
    }

    /// Lays out a type that mentioned named types before their definitions.
    pub fn settle(&mut self, id: TypeId) -> Result<(), String> {
        self.settle_within(id, TYPE_DEPTH_LIMIT)
    }

    fn settle_within(&mut self, id: TypeId, depth: u32) -> Result<(), String> {
        if self.entries[id].1.is_some() {
            return Ok(());
        }
        let too_deep =
            || format!("this type contains itself, or is nested more than {TYPE_DEPTH_LIMIT} deep");
        let parts = match &self[id] {
            _ if depth == 0 => return Err(too_deep()),
            Type::Pending => return Err("this type needs a named type that has not been defined".into()),
            Type::Array { element, .. } => vec![*element],
            Type::Struct { fields, .. } => fields.clone(),
            _ => vec![],
        };
        for part in parts {
            self.settle_within(part, depth - 1)?;
            if self.layout(part).is_some_and(|layout| layout.depth == TYPE_DEPTH_LIMIT) {
                return Err(too_deep());
            }
        }
        self.entries[id].1 = Some(self.compute_layout(id).ok_or("this type has more than 2^62 bytes")?);
        Ok(())
    }

    fn layout(&self, id: TypeId) -> Option<&Layout> {
        self.entries[id].1.as_ref()
    }

    fn compute_layout(&self, id: TypeId) -> Option<Layout> {
        let bits = u64::from(self.bits(id));
        let plain = |align: u64| Layout {
            size: bits.div_ceil(8).next_multiple_of(align),
            align,
            ..Layout::default()
        };
        let layout = match &self[id] {
            Type::Pending => return None,
            Type::Void | Type::Opaque | Type::Function { .. } => Layout { is_unsized: true, ..plain(1) },
            Type::Pointer => plain(8),
            Type::Integer(_) => plain(self.data_layout.integer_align(bits)),
            Type::Float(_) => plain(self.data_layout.float_align(bits)),
            Type::Vector { .. } => plain(self.data_layout.vector_align(bits)),
            Type::Array { element, length } => {
                let element = self.layout(*element)?;
                let size = element.size.checked_mul(*length)?;
                let members =
                    if size == 0 { 0 } else { element.members.saturating_add(1).saturating_mul(*length) };
                Layout { size, offsets: vec![], depth: element.depth + 1, members, ..*element }
            }
            Type::Struct { fields, packed } => {
                let mut layout = plain(1);
                for &field in fields {
                    let field = self.layout(field)?;
                    let align = if *packed { 1 } else { field.align };
                    let offset = layout.size.checked_next_multiple_of(align)?;
                    layout.offsets.push(offset);
                    layout.size = offset.checked_add(field.size)?;
                    layout.align = layout.align.max(align);
                    layout.depth = layout.depth.max(field.depth + 1);
                    layout.members = layout.members.saturating_add(field.members).saturating_add(1);
                    layout.is_unsized |= field.is_unsized;
                }
                layout.size = layout.size.checked_next_multiple_of(layout.align)?;
                layout
            }
        };
        (layout.size <= TYPE_BYTES_LIMIT && layout.depth <= TYPE_DEPTH_LIMIT).then_some(layout)
    }

    pub fn is_sized(&self, id: TypeId) -> bool {
        self.layout(id).is_some_and(|layout| !layout.is_unsized)
    }

    /// The fields and elements of an aggregate, with theirs, and so on.
    pub fn nested_members(&self, id: TypeId) -> u64 {
        self.layout(id).map_or(0, |layout| layout.members)
    }

    /// The distance between two of them in an array.
    pub fn size(&self, id: TypeId) -> u64 {
        self.layout(id).map_or(0, |layout| layout.size)
    }

    /// The bytes that a store of a scalar or a vector writes.
    pub fn stored_size(&self, id: TypeId) -> u64 {
        u64::from(self.bits(id)).div_ceil(8)
    }

    pub fn align(&self, id: TypeId) -> u64 {
        self.layout(id).map_or(1, |layout| layout.align)
    }

    /// The bits in a scalar or a vector, and zero for other types.
    pub fn bits(&self, id: TypeId) -> u32 {
        match self[id] {
            Type::Pointer => 64,
            Type::Integer(bits) => bits,
            Type::Float(kind) => kind.bits(),
            Type::Vector { element, lanes } => self.bits(element) * lanes,
            _ => 0,
        }
    }

    pub fn lanes(&self, id: TypeId) -> Option<u32> {
        match self[id] {
            Type::Vector { lanes, .. } => Some(lanes),
            _ => None,
        }
    }

    /// A vector's element, or any other type itself.
    pub fn scalar(&self, id: TypeId) -> TypeId {
        match self[id] {
            Type::Vector { element, .. } => element,
            _ => id,
        }
    }

    pub fn scalar_bits(&self, id: TypeId) -> u32 {
        self.bits(self.scalar(id))
    }

    /// Whether it is an integer or a vector of them.
    pub fn is_integer(&self, id: TypeId) -> bool {
        matches!(self[self.scalar(id)], Type::Integer(_))
    }

    pub fn float_kind(&self, id: TypeId) -> Option<FloatKind> {
        match self[self.scalar(id)] {
            Type::Float(kind) => Some(kind),
            _ => None,
        }
    }

    pub fn is_aggregate(&self, id: TypeId) -> bool {
        matches!(self[id], Type::Struct { .. } | Type::Array { .. })
    }

    /// How many fields, elements or lanes it has.
    pub fn member_count(&self, id: TypeId) -> u64 {
        match &self[id] {
            Type::Struct { fields, .. } => fields.len() as u64,
            Type::Array { length, .. } => *length,
            Type::Vector { lanes, .. } => u64::from(*lanes),
            _ => 0,
        }
    }

    /// The type and byte offset of a field, element or lane.
    pub fn member(&self, id: TypeId, index: u64) -> Option<(TypeId, u64)> {
        match &self[id] {
            _ if index >= self.member_count(id) => None,
            Type::Struct { fields, .. } => {
                Some((fields[index as usize], self.layout(id)?.offsets[index as usize]))
            }
            Type::Array { element, .. } => Some((*element, index * self.size(*element))),
            Type::Vector { element, .. } => Some((*element, index * self.stored_size(*element))),
            _ => None,
        }
    }

    /// The scalars and vectors in a type, in order and with their offsets, unless there are more than `limit`.
    pub fn leaves(&self, id: TypeId, limit: usize) -> Option<Vec<(TypeId, u64)>> {
        let mut leaves = vec![];
        self.push_leaves(id, 0, limit, &mut leaves)?;
        Some(leaves)
    }

    fn push_leaves(
        &self,
        id: TypeId,
        start: u64,
        limit: usize,
        leaves: &mut Vec<(TypeId, u64)>,
    ) -> Option<()> {
        if self.size(id) == 0 {
            return Some(());
        }
        if !self.is_aggregate(id) {
            leaves.push((id, start));
            return (leaves.len() <= limit).then_some(());
        }
        (0..self.member_count(id)).try_for_each(|index| {
            let (member, offset) = self.member(id, index)?;
            self.push_leaves(member, start + offset, limit, leaves)
        })
    }
}
