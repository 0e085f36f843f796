//! What the importer refuses to go beyond. Each is far above what clang and rustc make of real programs.

/// How deeply types and constants may nest in the text, which the parser follows by recursion.
pub const NESTING_LIMIT: u32 = 100;
/// How deeply types may contain one another, through their names too. Walks over a type need no limit of their own.
pub const TYPE_DEPTH_LIMIT: u32 = 200;
/// Sums of two sizes and offsets then fit in 64 bits.
pub const TYPE_BYTES_LIMIT: u64 = 1 << 62;

// Operations on wide integers, long vectors and aggregate values are unrolled.
pub const INTEGER_BITS_LIMIT: u32 = 1 << 16;
pub const LANE_LIMIT: u32 = 1 << 12;
pub const VECTOR_BYTES_LIMIT: u64 = 1 << 15;
/// Members at every depth of a struct or an array that is a value. Compilers keep large ones in memory.
pub const VALUE_MEMBER_LIMIT: u64 = 1 << 16;
pub const VALUE_BYTES_LIMIT: u64 = 1 << 20;

/// The bytes in a module's constants and initializers, of which the importer holds up to three copies. The zeros at
/// the end of a global do not count.
pub const CONSTANT_BYTES_LIMIT: u64 = 256 << 20;

/// The ops that legalizing may emit in any module, and the further ones for each instruction that the module has.
/// Ordinary code needs less than one for each.
pub const BASE_OPS_LIMIT: u64 = 500_000;
pub const OPS_PER_INSTRUCTION_LIMIT: u64 = 16;
