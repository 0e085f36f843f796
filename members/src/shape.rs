//! Shapes: the element width and lane count of an operand.

use std::fmt;

crate::named_enum! {
    /// The width of a scalar, or of each lane of a vector.
    pub enum Width {
        B = "b",
        H = "h",
        W = "w",
        D = "d",
        Q = "q",
    }
}

impl Width {
    #[inline]
    pub const fn bytes(self) -> u32 {
        1 << self as u32
    }

    #[inline]
    pub const fn bits(self) -> u32 {
        8 * self.bytes()
    }

    pub fn from_bytes(bytes: u32) -> Option<Self> {
        Self::ALL.iter().copied().find(|width| width.bytes() == bytes)
    }

    pub fn doubled(self) -> Option<Self> {
        Self::from_bytes(self.bytes() * 2)
    }

    pub fn halved(self) -> Option<Self> {
        Self::from_bytes(self.bytes() / 2)
    }

    /// All ones, at this width.
    #[inline]
    pub const fn mask(self) -> u128 {
        [0xff, 0xffff, 0xffff_ffff, u64::MAX as u128, u128::MAX][self as usize]
    }

    #[inline]
    pub const fn sign_bit(self) -> u128 {
        self.mask() ^ (self.mask() >> 1)
    }

    /// Reads `bits`, which has nothing above this width, as a two's complement number.
    #[inline]
    pub const fn signed(self, bits: u128) -> i128 {
        (bits ^ self.sign_bit()).wrapping_sub(self.sign_bit()) as i128
    }
}

/// An element width and a power-of-two lane count. A scalar has one lane.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Shape {
    width: Width,
    lanes: u8,
}

impl Shape {
    /// The size of the largest operand that any member can have.
    pub const MAX_BYTES: u32 = 64;
    pub const POINTER: Self = Self::scalar(Width::D);

    #[inline]
    pub const fn scalar(width: Width) -> Self {
        Self { width, lanes: 1 }
    }

    /// `None` unless `lanes` is a power of two and the whole fits [`Self::MAX_BYTES`].
    #[inline]
    pub fn new(width: Width, lanes: u32) -> Option<Self> {
        (lanes.is_power_of_two() && lanes <= Self::MAX_BYTES / width.bytes())
            .then_some(Self { width, lanes: lanes as u8 })
    }

    /// Every shape, scalars first.
    pub fn all() -> impl Iterator<Item = Self> {
        (0..=Self::MAX_BYTES.ilog2())
            .flat_map(|log| Width::ALL.iter().filter_map(move |&width| Self::new(width, 1 << log)))
    }

    #[inline]
    pub const fn width(self) -> Width {
        self.width
    }

    #[inline]
    pub const fn lanes(self) -> u32 {
        self.lanes as u32
    }

    #[inline]
    pub const fn bytes(self) -> u32 {
        self.lanes() << self.width as u32
    }

    #[inline]
    pub const fn is_scalar(self) -> bool {
        self.lanes == 1
    }

    /// The shape of one lane.
    pub const fn element(self) -> Self {
        Self::scalar(self.width)
    }

    /// Reads a name such as `w`, or `b16` for sixteen lanes of bytes.
    pub fn from_name(name: &str) -> Option<Self> {
        let (width, lanes) = name.split_at_checked(1)?;
        let width = Width::from_name(width)?;
        match lanes {
            "" => Some(Self::scalar(width)),
            _ if lanes.starts_with(['+', '0']) => None,
            _ => Self::new(width, lanes.parse().ok()?),
        }
    }
}

impl From<Width> for Shape {
    fn from(width: Width) -> Self {
        Self::scalar(width)
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.lanes {
            1 => write!(f, "{}", self.width),
            lanes => write!(f, "{}{lanes}", self.width),
        }
    }
}

impl fmt::Debug for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
