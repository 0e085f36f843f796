//! Operands: bits with their metadata, which is a shape and, for each lane, maybe a NaR.

use std::fmt;
use std::num::NonZeroU32;
use std::sync::Arc;

use crate::{Shape, Width};

crate::named_enum! {
    /// Why a lane is Not a Result. The order gives the numbers that the `nar` op takes.
    pub enum NarKind {
        None = "none",
        BadAddress = "bad address",
        Overflow = "overflow",
        DivideByZero = "divide by zero",
        InvalidBelt = "invalid belt position",
        Undefined = "undefined",
        User = "user",
    }
}

/// Names the op that made a NaR. Each engine numbers its own ops; 29 bits are kept.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Origin(pub u32);

/// A kind and an origin in one word, so that a scalar operand stays small.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Nar(NonZeroU32);

impl Nar {
    pub const KIND_BITS: u32 = 3;

    #[inline]
    pub fn new(kind: NarKind, origin: Origin) -> Self {
        Self(NonZeroU32::MIN.saturating_add(origin.0 << Self::KIND_BITS | kind as u32))
    }

    /// The word that stands for it, which is never 0. Its low bits are 1 more than its kind's number.
    #[inline]
    pub fn word(self) -> u32 {
        self.0.get()
    }

    #[inline]
    pub fn from_word(word: u32) -> Option<Self> {
        NonZeroU32::new(word).map(Self)
    }

    #[inline]
    pub fn kind(self) -> NarKind {
        NarKind::ALL[((self.0.get() - 1) & ((1 << Self::KIND_BITS) - 1)) as usize]
    }

    pub fn origin(self) -> Origin {
        Origin((self.0.get() - 1) >> Self::KIND_BITS)
    }

    #[inline]
    pub fn is_none(self) -> bool {
        self.kind() == NarKind::None
    }

    /// The NaR that an op passes on: None wins, and otherwise the earlier operand's.
    #[inline]
    pub fn survivor(earlier: Option<Self>, later: Option<Self>) -> Option<Self> {
        match (earlier, later) {
            (Some(first), Some(second)) if second.is_none() && !first.is_none() => later,
            _ => earlier.or(later),
        }
    }
}

impl fmt::Debug for Nar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "NaR({} from {})", self.kind(), self.origin().0)
    }
}

/// One lane: its bits, zero above its width, or a NaR.
pub type Lane = Result<u128, Nar>;

const MAX_BYTES: usize = Shape::MAX_BYTES as usize;
const INLINE_BYTES: usize = size_of::<u128>();

#[derive(PartialEq, Eq)]
struct Lanes {
    /// Little-endian; zero in NaR lanes and past the last lane.
    bytes: [u8; MAX_BYTES],
    nars: [Option<Nar>; MAX_BYTES],
}

/// What lies at one belt position. Scalars are inline, so that making and moving them is cheap, and so are
/// vectors that are no larger and have no NaR.
///
/// An engine's hot paths overwrite operands in place, with `clone_from` and the `set_` methods. Moving a whole
/// operand just after its fields were written makes a wide load wait for narrow stores, which costs the host
/// more than most ops do. The order of the fields keeps the compiler from merging their copies into such loads.
#[derive(PartialEq, Eq)]
#[repr(C)]
pub struct Operand {
    low: u64,
    vector: Option<Arc<Lanes>>,
    high: u64,
    nar: Option<Nar>,
    shape: Shape,
}

impl Clone for Operand {
    #[inline]
    fn clone(&self) -> Self {
        Self { vector: self.vector.clone(), ..*self }
    }

    #[inline(always)]
    fn clone_from(&mut self, source: &Self) {
        (self.low, self.high, self.nar, self.shape) = (source.low, source.high, source.nar, source.shape);
        if self.vector.is_some() || source.vector.is_some() {
            self.set_vector(source.vector.as_ref());
        }
    }
}

impl Operand {
    /// A scalar of the low `width` bytes of `bits`.
    #[inline]
    pub fn scalar(width: Width, bits: u128) -> Self {
        let bits = bits & width.mask();
        Self { low: bits as u64, high: (bits >> 64) as u64, nar: None, shape: width.into(), vector: None }
    }

    #[inline]
    pub fn pointer(address: u64) -> Self {
        Self::scalar(Width::D, address.into())
    }

    #[inline]
    pub fn from_lane(width: Width, lane: Lane) -> Self {
        match lane {
            Ok(bits) => Self::scalar(width, bits),
            Err(nar) => Self { nar: Some(nar), ..Self::scalar(width, 0) },
        }
    }

    /// [`Self::from_lane`], in place.
    #[inline(always)]
    pub fn set_lane(&mut self, width: Width, lane: Lane) {
        let bits = lane.unwrap_or(0) & width.mask();
        (self.low, self.high, self.nar, self.shape) =
            (bits as u64, (bits >> 64) as u64, lane.err(), width.into());
        if self.vector.is_some() {
            self.set_vector(None);
        }
    }

    /// [`Self::from_bytes`], in place.
    #[inline(always)]
    pub fn set_bytes(&mut self, shape: Shape, bytes: &[u8]) {
        if shape.is_scalar() {
            self.set_lane(shape.width(), Ok(read(shape.width(), bytes)));
        } else {
            *self = Self::vector(shape, bytes, None);
        }
    }

    #[cold]
    #[inline(never)]
    fn set_vector(&mut self, lanes: Option<&Arc<Lanes>>) {
        self.vector = lanes.cloned();
    }

    /// Asks `lane` for each lane in order.
    #[inline]
    pub fn from_lanes(shape: Shape, mut lane: impl FnMut(u32) -> Lane) -> Self {
        if shape.is_scalar() {
            return Self::from_lane(shape.width(), lane(0));
        }
        let size = shape.width().bytes() as usize;
        // Each lane is written as the widest, and the next overwrites what was too much.
        let mut bytes = [0; MAX_BYTES + INLINE_BYTES];
        let mut nars = None;
        for index in 0..shape.lanes() as usize {
            let bits = lane(index as u32).unwrap_or_else(|nar| {
                nars.get_or_insert([None; MAX_BYTES])[index] = Some(nar);
                0
            });
            bytes[index * size..][..INLINE_BYTES].copy_from_slice(&bits.to_le_bytes());
        }
        Self::vector(shape, &bytes, nars.as_ref())
    }

    fn vector(shape: Shape, bytes: &[u8], nars: Option<&[Option<Nar>; MAX_BYTES]>) -> Self {
        let size = shape.bytes() as usize;
        if let (None, Some(width)) = (nars, Width::from_bytes(shape.bytes())) {
            return Self { shape, ..Self::scalar(width, read(width, bytes)) };
        }
        let mut lanes = Lanes { bytes: [0; MAX_BYTES], nars: nars.copied().unwrap_or([None; MAX_BYTES]) };
        lanes.bytes[..size].copy_from_slice(&bytes[..size]);
        let nar =
            nars.and_then(|nars| nars[..shape.lanes() as usize].iter().copied().fold(None, Nar::survivor));
        Self { low: 0, high: 0, nar, shape, vector: Some(Arc::new(lanes)) }
    }

    /// The same lane throughout.
    #[inline]
    pub fn splat(shape: Shape, lane: Lane) -> Self {
        Self::from_lanes(shape, |_| lane)
    }

    pub fn none(shape: Shape, origin: Origin) -> Self {
        Self::splat(shape, Err(Nar::new(NarKind::None, origin)))
    }

    /// Reads `shape.bytes()` little-endian bytes.
    #[inline]
    pub fn from_bytes(shape: Shape, bytes: &[u8]) -> Self {
        if shape.is_scalar() {
            return Self::scalar(shape.width(), read(shape.width(), bytes));
        }
        Self::vector(shape, bytes, None)
    }

    /// Writes `shape().bytes()` little-endian bytes, with zero for a NaR lane.
    #[inline]
    pub fn write_bytes(&self, to: &mut [u8]) {
        let size = self.shape.bytes() as usize;
        match (&self.vector, size) {
            (Some(lanes), _) => to[..size].copy_from_slice(&lanes.bytes[..size]),
            (None, 1) => to[0] = self.low as u8,
            (None, 2) => to[..2].copy_from_slice(&(self.low as u16).to_le_bytes()),
            (None, 4) => to[..4].copy_from_slice(&(self.low as u32).to_le_bytes()),
            (None, 8) => to[..8].copy_from_slice(&self.low.to_le_bytes()),
            (None, _) => to[..16].copy_from_slice(&self.bits().to_le_bytes()),
        }
    }

    #[inline]
    pub fn shape(&self) -> Shape {
        self.shape
    }

    /// The NaR that would survive if all lanes met; `None` if every lane is a value.
    #[inline]
    pub fn nar(&self) -> Option<Nar> {
        self.nar
    }

    /// Whether this is a scalar that is not a NaR.
    #[inline]
    pub fn is_scalar_value(&self) -> bool {
        self.nar.is_none() && self.shape.is_scalar()
    }

    /// A scalar's bits, which are zero if it is a NaR.
    #[inline]
    pub fn bits(&self) -> u128 {
        u128::from(self.high) << 64 | u128::from(self.low)
    }

    /// Lane `index`. A scalar answers for every index, as a shift count or a pick's selector does.
    #[inline]
    pub fn lane(&self, index: u32) -> Lane {
        let width = self.shape.width();
        match &self.vector {
            None if self.shape.is_scalar() => self.nar.map_or(Ok(self.bits()), Err),
            None => Ok(self.bits() >> (index * width.bits()) & width.mask()),
            Some(lanes) => match lanes.nars[index as usize] {
                Some(nar) => Err(nar),
                None => Ok(read(width, &lanes.bytes[(index * width.bytes()) as usize..])),
            },
        }
    }

    pub fn lanes(&self) -> impl Iterator<Item = Lane> + '_ {
        (0..self.shape.lanes()).map(|index| self.lane(index))
    }
}

#[inline]
fn read(width: Width, bytes: &[u8]) -> u128 {
    fn first<const N: usize>(bytes: &[u8]) -> [u8; N] {
        *bytes.first_chunk().expect("the caller gives a whole operand's bytes")
    }
    match width {
        Width::B => bytes[0].into(),
        Width::H => u16::from_le_bytes(first(bytes)).into(),
        Width::W => u32::from_le_bytes(first(bytes)).into(),
        Width::D => u64::from_le_bytes(first(bytes)).into(),
        Width::Q => u128::from_le_bytes(first(bytes)),
    }
}

/// Shows shape and lanes, such as `w(7)` or `b4(1, 0, None, NaR(overflow))`, but not a NaR's origin.
impl fmt::Display for Operand {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}(", self.shape)?;
        for (index, lane) in self.lanes().enumerate() {
            f.write_str(if index == 0 { "" } else { ", " })?;
            match lane {
                Ok(bits) => write!(f, "{bits}")?,
                Err(nar) if nar.is_none() => f.write_str("None")?,
                Err(nar) => write!(f, "NaR({})", nar.kind())?,
            }
        }
        f.write_str(")")
    }
}

impl fmt::Debug for Operand {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
