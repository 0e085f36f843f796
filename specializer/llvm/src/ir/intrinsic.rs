//! The intrinsics that outlive their recognition.

use super::{Binary, Sign};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reduction {
    Binary(Binary),
    Min(Sign),
    Max(Sign),
    FloatMin,
    FloatMax,
    FloatMinimum,
    FloatMaximum,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Intrinsic {
    Min(Sign),
    Max(Sign),
    Abs,
    /// -1, 0 or 1.
    ThreeWay(Sign),
    CountOnes,
    LeadingZeros,
    TrailingZeros,
    ByteSwap,
    BitReverse,
    FunnelLeft,
    FunnelRight,
    RotateLeft,
    RotateRight,
    Saturating(Binary, Sign),
    /// The wrapped result, and whether it wrapped.
    Overflowing(Binary, Sign),

    FloatNegate,
    FloatAbs,
    CopySign,
    SquareRoot,
    MultiplyAdd,
    /// These two ignore a NaN.
    FloatMin,
    FloatMax,
    /// These two pass a NaN on.
    FloatMinimum,
    FloatMaximum,
    Floor,
    Ceiling,
    Truncate,
    RoundEven,
    /// The function of the C library that has this name for `double`.
    Library(&'static str),
    /// One that gives its second result through a pointer.
    LibraryPair(&'static str),
    SineAndCosine,
    PowerInteger,
    IsClass(u16),

    Reduce(Reduction),
    /// The address or addresses, the mask, and what the other lanes get.
    MaskedLoad,
    /// The address or addresses, the mask, and the data.
    MaskedStore,

    /// The destination, the source and the length.
    MemoryCopy {
        may_overlap: bool,
        volatile: bool,
    },
    MemorySet {
        volatile: bool,
    },
    StackSave,
    StackRestore,
    VaStart,
    VaCopy,
    /// The address of the window that the caller opened.
    Window,
    OpenWindow(u32),
    SetJump,
    Trap,
}

impl Intrinsic {
    /// Whether it is, or expands to, ops that a Mill has for vectors.
    pub fn has_vector_form(self) -> bool {
        use Intrinsic::*;
        !matches!(self, ThreeWay(_) | Library(_) | LibraryPair(_) | SineAndCosine | PowerInteger)
    }
}
