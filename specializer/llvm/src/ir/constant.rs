//! Interned constants.

use cranelift_entity::{PrimaryMap, entity_impl};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{GlobalId, Op, Type, TypeId, Types};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct ConstantId(u32);
entity_impl!(ConstantId, "constant");

/// An unsigned number of any size, as little-endian bytes with no zeros on top.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Bits(SmallVec<[u8; 16]>);

impl Bits {
    /// The low `width` bits of little-endian bytes.
    pub fn from_bytes(bytes: &[u8], width: u32) -> Bits {
        let length = width.div_ceil(8) as usize;
        let mut bytes = SmallVec::from_slice(&bytes[..length.min(bytes.len())]);
        if bytes.len() == length && !width.is_multiple_of(8) {
            bytes[length - 1] &= (1u8 << (width % 8)) - 1;
        }
        bytes.truncate(bytes.iter().rposition(|&byte| byte != 0).map_or(0, |top| top + 1));
        Bits(bytes)
    }

    /// `value` in two's complement of that width.
    pub fn from_signed(value: i128, width: u32) -> Bits {
        let mut bytes = SmallVec::<[u8; 16]>::from(value.to_le_bytes());
        if value < 0 {
            bytes.resize(width.div_ceil(8) as usize, 0xff);
        }
        Bits::from_bytes(&bytes, width)
    }

    pub fn bytes(&self) -> &[u8] {
        &self.0
    }

    /// The 128 bits from bit `start` up.
    pub fn window(&self, start: u32) -> u128 {
        let byte = |index: usize| u128::from(self.0.get(start as usize / 8 + index).copied().unwrap_or(0));
        let aligned = (0..self.0.len().min(16)).fold(0, |value, index| value | byte(index) << (8 * index));
        match start % 8 {
            0 => aligned,
            shift => aligned >> shift | byte(16) << (128 - shift),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Constant {
    /// An integer, a float's encoding, or a pointer to a fixed address.
    Bits(Bits),
    /// A vector or an aggregate of zeros, which is also what `undef` and `poison` become.
    Zero,
    Address {
        global: GlobalId,
        offset: i64,
    },
    /// The address of a block. A function's labels are numbered from 1.
    Label {
        function: GlobalId,
        number: u32,
    },
    Members(Vec<ConstantId>),
    Bytes(Vec<u8>),
    Expression(Op, Vec<ConstantId>),
    Image(Image),
}

/// The initializer of a large global. No instruction uses one.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Image {
    /// Its numbers and strings, in their places. Zeros at the end are left out.
    pub bytes: Vec<u8>,
    /// Its other members, with their offsets.
    pub rest: Vec<(u64, ConstantId)>,
}

impl Constant {
    fn bytes_held(&self) -> usize {
        match self {
            Constant::Bits(bits) => bits.bytes().len(),
            Constant::Members(members) => size_of_val(&members[..]),
            Constant::Bytes(bytes) | Constant::Image(Image { bytes, .. }) => bytes.len(),
            _ => 0,
        }
    }
}

#[derive(Default)]
pub struct Constants {
    entries: PrimaryMap<ConstantId, (TypeId, Constant)>,
    interned: FxHashMap<(TypeId, Constant), ConstantId>,
    bytes_held: u64,
}

impl std::ops::Index<ConstantId> for Constants {
    type Output = Constant;

    fn index(&self, id: ConstantId) -> &Constant {
        &self.entries[id].1
    }
}

impl Constants {
    pub fn intern(&mut self, ty: TypeId, constant: Constant) -> ConstantId {
        *self.interned.entry((ty, constant)).or_insert_with_key(|key| {
            self.bytes_held += key.1.bytes_held() as u64;
            self.entries.push(key.clone())
        })
    }

    /// For one that is too large to keep twice, and that nothing compares with another.
    pub fn add(&mut self, ty: TypeId, constant: Constant) -> ConstantId {
        self.bytes_held += constant.bytes_held() as u64;
        self.entries.push((ty, constant))
    }

    pub fn bytes_held(&self) -> u64 {
        self.bytes_held
    }

    pub fn type_of(&self, id: ConstantId) -> TypeId {
        self.entries[id].0
    }

    pub fn zero(&mut self, types: &Types, ty: TypeId) -> ConstantId {
        match types[ty] {
            Type::Integer(_) | Type::Float(_) | Type::Pointer => {
                self.intern(ty, Constant::Bits(Bits::default()))
            }
            _ => self.intern(ty, Constant::Zero),
        }
    }

    /// A scalar with these bits, or a vector with them in every lane.
    pub fn integer(&mut self, types: &Types, ty: TypeId, value: i128) -> ConstantId {
        self.splat(types, ty, Bits::from_signed(value, types.scalar_bits(ty)))
    }

    pub fn splat(&mut self, types: &Types, ty: TypeId, bits: Bits) -> ConstantId {
        let is_zero = bits.bytes().is_empty();
        let scalar = self.intern(types.scalar(ty), Constant::Bits(bits));
        match types.lanes(ty) {
            Some(_) if is_zero => self.intern(ty, Constant::Zero),
            Some(lanes) => self.intern(ty, Constant::Members(vec![scalar; lanes as usize])),
            None => scalar,
        }
    }

    /// The value of a scalar that fits in 128 bits.
    pub fn unsigned(&self, id: ConstantId) -> Option<u128> {
        match &self[id] {
            Constant::Bits(bits) if bits.bytes().len() <= 16 => Some(bits.window(0)),
            _ => None,
        }
    }

    pub fn signed(&self, types: &Types, id: ConstantId) -> Option<i128> {
        let unused = 128u32.checked_sub(types.bits(self.type_of(id)))?;
        Some((self.unsigned(id)? as i128) << unused >> unused)
    }

    /// A field, element or lane of a constant that is not an expression.
    pub fn member(&mut self, types: &Types, id: ConstantId, index: u64) -> Option<ConstantId> {
        let (ty, _) = types.member(self.type_of(id), index)?;
        match &self[id] {
            Constant::Zero => Some(self.zero(types, ty)),
            Constant::Members(members) => Some(members[index as usize]),
            Constant::Bytes(bytes) => Some(self.integer(types, ty, bytes[index as usize].into())),
            _ => None,
        }
    }
}
