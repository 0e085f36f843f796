//! The op table. Every op is declared here, once.

use super::Meaning::{Lanes, Whole};
use super::lane::Arithmetic::{Add, Multiply, ShiftLeft, Subtract, Truncate};
use super::lane::Sign::{Signed, Unsigned};
use super::{Compute, Domain, Phase, Row, Signature, Timing, Unit, whole};
use crate::NarKind;

macro_rules! op_table {
    (
        exu { $($op:ident $name:literal $unit:ident $timing:ident $signature:ident $domain:ident
            $([$arithmetic:expr])? $doc:literal = $meaning:expr;)+ }
        machine { $($other:ident $other_name:literal $phase:ident $other_unit:ident
            $speculable:literal $other_doc:literal;)+ }
    ) => {
        crate::named_enum! {
            /// The name of an op.
            pub enum Opcode { $(#[doc = $doc] $op = $name,)+ $(#[doc = $other_doc] $other = $other_name,)+ }
        }

        static ROWS: &[Row] = &[
            $(Row {
                phase: Phase::Op,
                unit: Unit::$unit,
                speculable: true,
                compute: Some(Compute {
                    timing: Timing::$timing,
                    signature: Signature::$signature,
                    domain: Domain::$domain,
                    arithmetic: op_table!(@option $($arithmetic)?),
                    meaning: $meaning,
                }),
                summary: $doc,
            },)+
            $(Row {
                phase: Phase::$phase,
                unit: Unit::$other_unit,
                speculable: $speculable,
                compute: None,
                summary: $other_doc,
            },)+
        ];
    };
    (@option) => { None };
    (@option $value:expr) => { Some($value) };
}

op_table! {
    // Variant, name, unit, timing, operand shapes, domain, [exact operation], summary = meaning.
    exu {
        Add "add" Alu Alu Binary Integer [Add] "Add, modulo." = Lanes(|x| Ok(x.a.wrapping_add(x.b)));
        Addss "addss" Alu Saturate Binary Integer [Add] "Add signed, saturating." = Lanes(|x| x.saturating(Add, Signed));
        Addus "addus" Alu Saturate Binary Integer [Add] "Add unsigned, saturating." = Lanes(|x| x.saturating(Add, Unsigned));
        Addsx "addsx" Alu Alu Binary Integer [Add] "Add signed; overflow gives a NaR." = Lanes(|x| x.excepting(Add, Signed));
        Addux "addux" Alu Alu Binary Integer [Add] "Add unsigned; overflow gives a NaR." = Lanes(|x| x.excepting(Add, Unsigned));
        Addsw "addsw" Alu Alu Widening Integer [Add] "Add signed, to double width." = Lanes(|x| x.widening(Add, Signed));
        Adduw "adduw" Alu Alu Widening Integer [Add] "Add unsigned, to double width." = Lanes(|x| x.widening(Add, Unsigned));
        Addswv "addswv" Alu Reshape WideningVector Integer [Add] "`addsw` on vectors." = Lanes(|x| x.widening(Add, Signed));
        Adduwv "adduwv" Alu Reshape WideningVector Integer [Add] "`adduw` on vectors." = Lanes(|x| x.widening(Add, Unsigned));

        Sub "sub" Alu Alu Binary Integer [Subtract] "Subtract, modulo." = Lanes(|x| Ok(x.a.wrapping_sub(x.b)));
        Subss "subss" Alu Saturate Binary Integer [Subtract] "Subtract signed, saturating." = Lanes(|x| x.saturating(Subtract, Signed));
        Subus "subus" Alu Saturate Binary Integer [Subtract] "Subtract unsigned, saturating." = Lanes(|x| x.saturating(Subtract, Unsigned));
        Subsx "subsx" Alu Alu Binary Integer [Subtract] "Subtract signed; overflow gives a NaR." = Lanes(|x| x.excepting(Subtract, Signed));
        Subux "subux" Alu Alu Binary Integer [Subtract] "Subtract unsigned; a borrow gives a NaR." = Lanes(|x| x.excepting(Subtract, Unsigned));
        Subsw "subsw" Alu Alu Widening Integer [Subtract] "Subtract signed, to double width." = Lanes(|x| x.widening(Subtract, Signed));
        Subuw "subuw" Alu Alu Widening Integer [Subtract] "Subtract unsigned, to double width, modulo." = Lanes(|x| x.widening(Subtract, Unsigned));
        Subswv "subswv" Alu Reshape WideningVector Integer [Subtract] "`subsw` on vectors." = Lanes(|x| x.widening(Subtract, Signed));
        Subuwv "subuwv" Alu Reshape WideningVector Integer [Subtract] "`subuw` on vectors." = Lanes(|x| x.widening(Subtract, Unsigned));

        Mul "mul" Multiply Multiply Binary Integer [Multiply] "Multiply, modulo." = Lanes(|x| Ok(x.a.wrapping_mul(x.b)));
        Mulss "mulss" Multiply Multiply Binary Integer [Multiply] "Multiply signed, saturating." = Lanes(|x| x.saturating(Multiply, Signed));
        Mulus "mulus" Multiply Multiply Binary Integer [Multiply] "Multiply unsigned, saturating." = Lanes(|x| x.saturating(Multiply, Unsigned));
        Mulsx "mulsx" Multiply Multiply Binary Integer [Multiply] "Multiply signed; overflow gives a NaR." = Lanes(|x| x.excepting(Multiply, Signed));
        Mulux "mulux" Multiply Multiply Binary Integer [Multiply] "Multiply unsigned; overflow gives a NaR." = Lanes(|x| x.excepting(Multiply, Unsigned));
        Mulsw "mulsw" Multiply Multiply Widening Integer [Multiply] "Multiply signed, to double width." = Lanes(|x| x.widening(Multiply, Signed));
        Muluw "muluw" Multiply Multiply Widening Integer [Multiply] "Multiply unsigned, to double width." = Lanes(|x| x.widening(Multiply, Unsigned));
        Mulswv "mulswv" Multiply Multiply WideningVector Integer [Multiply] "`mulsw` on vectors." = Lanes(|x| x.widening(Multiply, Signed));
        Muluwv "muluwv" Multiply Multiply WideningVector Integer [Multiply] "`muluw` on vectors." = Lanes(|x| x.widening(Multiply, Unsigned));

        Shiftl "shiftl" Shift Shift Shift Integer [ShiftLeft] "Shift left, modulo. A count past the width gives 0." = Lanes(|x| Ok(x.shift_left(x.a)));
        Shiftlss "shiftlss" Shift Saturate Shift Integer [ShiftLeft] "Shift left signed, saturating." = Lanes(|x| x.saturating(ShiftLeft, Signed));
        Shiftlus "shiftlus" Shift Saturate Shift Integer [ShiftLeft] "Shift left unsigned, saturating." = Lanes(|x| x.saturating(ShiftLeft, Unsigned));
        Shiftlsx "shiftlsx" Shift Shift Shift Integer [ShiftLeft] "Shift left signed; overflow gives a NaR." = Lanes(|x| x.excepting(ShiftLeft, Signed));
        Shiftlux "shiftlux" Shift Shift Shift Integer [ShiftLeft] "Shift left unsigned; overflow gives a NaR." = Lanes(|x| x.excepting(ShiftLeft, Unsigned));
        Shiftlsw "shiftlsw" Shift Shift WideningShift Integer [ShiftLeft] "Widen signed, then shift left, modulo." = Lanes(|x| x.widening(ShiftLeft, Signed));
        Shiftluw "shiftluw" Shift Shift WideningShift Integer [ShiftLeft] "Widen unsigned, then shift left, modulo." = Lanes(|x| x.widening(ShiftLeft, Unsigned));
        Shiftlswv "shiftlswv" Shift Reshape WideningShiftVector Integer [ShiftLeft] "`shiftlsw` on a vector." = Lanes(|x| x.widening(ShiftLeft, Signed));
        Shiftluwv "shiftluwv" Shift Reshape WideningShiftVector Integer [ShiftLeft] "`shiftluw` on a vector." = Lanes(|x| x.widening(ShiftLeft, Unsigned));
        Shiftrs "shiftrs" Shift Shift Shift Integer "Shift right, copying the sign." = Lanes(|x| Ok((x.signed_a() >> x.b.min(127)) as u128));
        Shiftru "shiftru" Shift Shift Shift Integer "Shift right, filling with zeros." = Lanes(|x| Ok(if x.b < 128 { x.a >> x.b } else { 0 }));
        Rotatel "rotatel" Shift Shift Shift Integer "Rotate left, by the count modulo the width." = Lanes(|x| Ok(x.rotate_left(x.b)));
        Rotater "rotater" Shift Shift Shift Integer "Rotate right, by the count modulo the width." = Lanes(|x| Ok(x.rotate_left(x.b.wrapping_neg())));

        Divs "divs" Divide Divide Binary Integer "Divide signed, toward zero, modulo. A zero divisor gives a NaR." = Lanes(|x| x.divisor().map(|_| x.signed_a().wrapping_div(x.signed_b()) as u128));
        Divu "divu" Divide Divide Binary Integer "Divide unsigned. A zero divisor gives a NaR." = Lanes(|x| x.divisor().map(|b| x.a / b));
        Rems "rems" Divide Divide Binary Integer "The remainder of `divs`." = Lanes(|x| x.divisor().map(|_| x.signed_a().wrapping_rem(x.signed_b()) as u128));
        Remu "remu" Divide Divide Binary Integer "The remainder of `divu`." = Lanes(|x| x.divisor().map(|b| x.a % b));

        And "and" Alu Alu Binary Integer "Bitwise and." = Lanes(|x| Ok(x.a & x.b));
        Or "or" Alu Alu Binary Integer "Bitwise or." = Lanes(|x| Ok(x.a | x.b));
        Xor "xor" Alu Alu Binary Integer "Bitwise exclusive or." = Lanes(|x| Ok(x.a ^ x.b));
        Not "not" Alu Alu Unary Integer "Complement every bit." = Lanes(|x| Ok(!x.a));
        Neg "neg" Alu Alu Unary Integer "Negate, modulo." = Lanes(|x| Ok(x.a.wrapping_neg()));
        Abs "abs" Alu Alu Unary Integer "Absolute value, modulo." = Lanes(|x| Ok(x.signed_a().unsigned_abs()));
        Mins "mins" Alu Alu Binary Integer "The lesser, signed." = Lanes(|x| Ok(x.signed_a().min(x.signed_b()) as u128));
        Minu "minu" Alu Alu Binary Integer "The lesser, unsigned." = Lanes(|x| Ok(x.a.min(x.b)));
        Maxs "maxs" Alu Alu Binary Integer "The greater, signed." = Lanes(|x| Ok(x.signed_a().max(x.signed_b()) as u128));
        Maxu "maxu" Alu Alu Binary Integer "The greater, unsigned." = Lanes(|x| Ok(x.a.max(x.b)));
        Byteswap "byteswap" Alu Alu Unary Integer "Reverse the bytes of each lane." = Lanes(|x| Ok(x.a.swap_bytes() >> (128 - x.width.bits())));
        Countl "countl" Count Count Unary Integer "Count leading zero bits." = Lanes(|x| Ok((x.a.leading_zeros() + x.width.bits() - 128).into()));
        Countr "countr" Count Count Unary Integer "Count trailing zero bits." = Lanes(|x| Ok(x.a.trailing_zeros().min(x.width.bits()).into()));
        Popcount "popcount" Count Count Unary Integer "Count one bits." = Lanes(|x| Ok(x.a.count_ones().into()));

        Eql "eql" Alu Alu Binary Integer "1 if equal, else 0." = Lanes(|x| Ok((x.a == x.b).into()));
        Neq "neq" Alu Alu Binary Integer "1 if not equal." = Lanes(|x| Ok((x.a != x.b).into()));
        Lsss "lsss" Alu Alu Binary Integer "1 if less, signed." = Lanes(|x| Ok((x.signed_a() < x.signed_b()).into()));
        Lssu "lssu" Alu Alu Binary Integer "1 if less, unsigned." = Lanes(|x| Ok((x.a < x.b).into()));
        Leqs "leqs" Alu Alu Binary Integer "1 if less or equal, signed." = Lanes(|x| Ok((x.signed_a() <= x.signed_b()).into()));
        Lequ "lequ" Alu Alu Binary Integer "1 if less or equal, unsigned." = Lanes(|x| Ok((x.a <= x.b).into()));
        Gtrs "gtrs" Alu Alu Binary Integer "1 if greater, signed." = Lanes(|x| Ok((x.signed_a() > x.signed_b()).into()));
        Gtru "gtru" Alu Alu Binary Integer "1 if greater, unsigned." = Lanes(|x| Ok((x.a > x.b).into()));
        Geqs "geqs" Alu Alu Binary Integer "1 if greater or equal, signed." = Lanes(|x| Ok((x.signed_a() >= x.signed_b()).into()));
        Gequ "gequ" Alu Alu Binary Integer "1 if greater or equal, unsigned." = Lanes(|x| Ok((x.a >= x.b).into()));

        Widens "widens" Alu Alu Widen Integer "Sign-extend a scalar." = Lanes(|x| Ok(x.signed_a() as u128));
        Widenu "widenu" Alu Alu Widen Integer "Zero-extend a scalar." = Lanes(|x| Ok(x.a));
        Widensv "widensv" Alu Reshape WidenVector Integer "Sign-extend each lane to double width." = Lanes(|x| Ok(x.signed_a() as u128));
        Widenuv "widenuv" Alu Reshape WidenVector Integer "Zero-extend each lane to double width." = Lanes(|x| Ok(x.a));
        Narrow "narrow" Alu Alu Narrow Integer [Truncate] "Keep a scalar's low bytes." = Lanes(|x| Ok(x.a));
        Narrowss "narrowss" Alu Saturate Narrow Integer [Truncate] "Narrow signed, saturating." = Lanes(|x| x.saturating(Truncate, Signed));
        Narrowus "narrowus" Alu Saturate Narrow Integer [Truncate] "Narrow unsigned, saturating." = Lanes(|x| x.saturating(Truncate, Unsigned));
        Narrowsx "narrowsx" Alu Alu Narrow Integer [Truncate] "Narrow signed; overflow gives a NaR." = Lanes(|x| x.excepting(Truncate, Signed));
        Narrowux "narrowux" Alu Alu Narrow Integer [Truncate] "Narrow unsigned; overflow gives a NaR." = Lanes(|x| x.excepting(Truncate, Unsigned));
        Narrowv "narrowv" Alu Reshape NarrowVector Integer [Truncate] "Halve the width of each lane of two vectors, modulo." = Lanes(|x| Ok(x.a));
        Narrowssv "narrowssv" Alu Reshape NarrowVector Integer [Truncate] "`narrowv`, signed and saturating." = Lanes(|x| x.saturating(Truncate, Signed));
        Narrowusv "narrowusv" Alu Reshape NarrowVector Integer [Truncate] "`narrowv`, unsigned and saturating." = Lanes(|x| x.saturating(Truncate, Unsigned));
        Narrowsxv "narrowsxv" Alu Reshape NarrowVector Integer [Truncate] "`narrowv`, signed; overflow gives a NaR." = Lanes(|x| x.excepting(Truncate, Signed));
        Narrowuxv "narrowuxv" Alu Reshape NarrowVector Integer [Truncate] "`narrowv`, unsigned; overflow gives a NaR." = Lanes(|x| x.excepting(Truncate, Unsigned));

        Addf "addf" Float FloatAdd Binary Float "Add floats." = Lanes(|x| x.float(|a, b| a + b));
        Subf "subf" Float FloatAdd Binary Float "Subtract floats." = Lanes(|x| x.float(|a, b| a - b));
        Mulf "mulf" Float FloatMultiply Binary Float "Multiply floats." = Lanes(|x| x.float(|a, b| a * b));
        Divf "divf" Float FloatDivide Binary Float "Divide floats." = Lanes(|x| x.float(|a, b| a / b));
        Sqrtf "sqrtf" Float FloatDivide Unary Float "Square root." = Lanes(|x| x.float(|a, _| a.sqrt()));
        Fmaf "fmaf" Float FusedMultiplyAdd Ternary Float "Multiply the first two and add the third, rounding once." = Lanes(|x| Ok(x.fused_multiply_add()));
        Minf "minf" Float FloatCompare Binary Float "The lesser float; a NaN loses, and -0 is less than +0." = Lanes(|x| x.float_extreme(std::cmp::Ordering::Less));
        Maxf "maxf" Float FloatCompare Binary Float "The greater float; a NaN loses, and +0 is greater than -0." = Lanes(|x| x.float_extreme(std::cmp::Ordering::Greater));
        Floorf "floorf" Float FloatConvert Unary Float "Round down to a whole float." = Lanes(|x| x.float(|a, _| a.floor()));
        Ceilf "ceilf" Float FloatConvert Unary Float "Round up to a whole float." = Lanes(|x| x.float(|a, _| a.ceil()));
        Truncf "truncf" Float FloatConvert Unary Float "Round toward zero to a whole float." = Lanes(|x| x.float(|a, _| a.trunc()));
        Roundf "roundf" Float FloatConvert Unary Float "Round to the nearest whole float, ties to even." = Lanes(|x| x.float(|a, _| a.round_ties_even()));
        Negf "negf" Alu Alu Unary Float "Flip the sign bit." = Lanes(|x| Ok(x.a ^ x.width.sign_bit()));
        Absf "absf" Alu Alu Unary Float "Clear the sign bit." = Lanes(|x| Ok(x.a & !x.width.sign_bit()));
        Copysignf "copysignf" Alu Alu Binary Float "The first operand with the sign of the second." = Lanes(|x| Ok(x.a ^ ((x.a ^ x.b) & x.width.sign_bit())));
        Eqlf "eqlf" Float FloatCompare Binary Float "1 if equal floats." = Lanes(|x| x.float_test(|a, b| a == b));
        Neqf "neqf" Float FloatCompare Binary Float "1 if not equal, or unordered." = Lanes(|x| x.float_test(|a, b| a != b));
        Lssf "lssf" Float FloatCompare Binary Float "1 if less." = Lanes(|x| x.float_test(|a, b| a < b));
        Leqf "leqf" Float FloatCompare Binary Float "1 if less or equal." = Lanes(|x| x.float_test(|a, b| a <= b));
        Nlssf "nlssf" Float FloatCompare Binary Float "1 if greater, equal or unordered." = Lanes(|x| x.float_test(|a, b| a < b).map(|less| less ^ 1));
        Nleqf "nleqf" Float FloatCompare Binary Float "1 if greater or unordered." = Lanes(|x| x.float_test(|a, b| a <= b).map(|less| less ^ 1));
        Ordf "ordf" Float FloatCompare Binary Float "1 if neither is a NaN." = Lanes(|x| x.float_test(|a, b| !a.is_nan() && !b.is_nan()));
        Unordf "unordf" Float FloatCompare Binary Float "1 if either is a NaN." = Lanes(|x| x.float_test(|a, b| a.is_nan() || b.is_nan()));
        Floats "floats" Float FloatConvert Convert Float "Signed integer to float." = Lanes(|x| Ok(x.integer_to_float(x.signed_a())));
        Floatu "floatu" Float FloatConvert Convert Float "Unsigned integer to float." = Lanes(|x| Ok(x.integer_to_float(x.a as i128)));
        Fixs "fixs" Float FloatConvert Convert Float "Float to signed integer, toward zero, saturating; NaN gives 0." = Lanes(|x| Ok(x.float_to_integer(Signed)));
        Fixu "fixu" Float FloatConvert Convert Float "Float to unsigned integer, toward zero, saturating; NaN gives 0." = Lanes(|x| Ok(x.float_to_integer(Unsigned)));
        Convertf "convertf" Float FloatConvert Convert Float "Float to a float of another width." = Lanes(|x| x.float(|a, _| a));

        Isnone "isnone" Alu Alu Unary Integer "1 in each lane that is None." = Whole(whole::is_none);
        Isnar "isnar" Alu Alu Unary Integer "1 in each lane that is a NaR of any kind, None included." = Whole(whole::is_nar);
        Nar "nar" Alu Alu Shift Integer "A NaR in the first operand's shape, of the kind that the second numbers." = Lanes(|x| Err(NarKind::ALL[x.b.min(NarKind::User as u128) as usize]));

        Splat "splat" Alu Alu Splat Integer "A vector with the scalar in every lane." = Lanes(|x| Ok(x.a));
        Extract "extract" Alu Alu Extract Integer "The lane at an index. Past the last lane gives an undefined NaR." = Whole(whole::extract);
        Inject "inject" Alu Alu Inject Integer "The vector, with the lane at an index replaced by a scalar." = Whole(whole::inject);
        Shuffle "shuffle" Shuffle Shuffle Shuffle Integer "Lane i is `extract` of the first operand at lane i of the second." = Whole(whole::shuffle);
        Any "any" Alu Alu Reduce Integer "1 if any lane is true." = Whole(whole::any);
        All "all" Alu Alu Reduce Integer "1 if every lane is true." = Whole(whole::all);
        Smeari "smeari" Alu Alu Unary Integer "Lane i is true if any lane up to i is. The first lane that is not false decides." = Whole(whole::smear_inclusive);
        Smearx "smearx" Alu Alu Smear Integer "Lane i is true if any lane before i is; then a scalar, true if any lane is." = Whole(whole::smear_exclusive);
        Left "left" Alu Alu Left Integer "The number of leading false lanes." = Whole(whole::left);
        Remaining "remaining" Alu Alu Remaining Integer "A mask whose first n lanes are true." = Whole(whole::remaining);
    }
    // Variant, name, phase, unit, whether speculable, summary.
    machine {
        Rd "rd" Reader Reader true "Drop a popular constant (0, 1, -1 or None, in any shape) or a register.";
        Fill "fill" Reader Reader true "Drop an operand from the scratchpad.";
        Con "con" Reader Flow true "Drop a scalar constant or an address.";
        Load "load" Op LoadStore true "Drop memory as of the retire, after a delay or at a `pickup`.";
        Pickup "pickup" Op LoadStore false "Retire the tagged load.";
        Lea "lea" Op Flow true "Drop an address: base + index x scale + offset.";
        Exfill "exfill" Op LoadStore true "Drop an operand from the extended scratchpad, after the D$1 latency.";
        Stackf "stackf" Op Flow false "Make the data frame, zeroed, at `fp`.";
        Alloca "alloca" Op Flow false "Grow the data frame by a number of zeroed bytes, and drop their address.";
        Dealloca "dealloca" Op Flow false "Cut the data frame back to an address.";
        Args "args" Op Flow false "Open a zeroed argument window at `outp`.";
        Scratchf "scratchf" Op Flow false "Give the frame its scratchpad.";
        Retire "retire" Op Flow false "State the shapes that this op phase drops, and make up missing results with Nones.";
        Pass "pass" Op Control false "Give a range to the callee of this frame's next portal call, until it returns.";
        Grant "grant" Op Control false "Give a range to another turf.";
        Revoke "revoke" Op Control false "Take a granted range back.";
        Call "call" Call Control false "Run a function on a fresh belt, and drop its results.";
        Outcall "outcall" Call Control false "Ask the host for a service, and drop its answer.";
        Pick "pick" Pick Pick true "The second operand where the first is true, else the third or None.";
        Spill "spill" Writer Writer false "Keep an operand in the scratchpad.";
        Store "store" Writer LoadStore false "Write an operand to memory, skipping None lanes.";
        Exspill "exspill" Writer LoadStore false "Keep an operand in the extended scratchpad.";
        Refuse "refuse" Writer LoadStore false "Discard the tagged load.";
        Rescue "rescue" Writer Flow false "Move the chosen operands to the front, in order, and invalidate the rest.";
        Br "br" Transfer Control false "Go to an EBB. A list becomes the whole belt.";
        Retn "retn" Transfer Control false "Return the list to the caller.";
        Inner "inner" Transfer Control false "Enter a loop on a fresh belt that holds the list.";
        Leave "leave" Transfer Control false "End the loop, restore the outer belt and drop the list on it.";
        Unwind "unwind" Transfer Control false "Discard frames down to a live one, and branch there with one operand.";
        Trap "trap" Transfer Control false "Fault.";
    }
}

impl Opcode {
    #[inline]
    pub fn row(self) -> &'static Row {
        &ROWS[self as usize]
    }

    /// The op that gives the same values when its two operands trade places.
    /// Only which of two NaRs survives can differ.
    pub fn mirrored(self) -> Option<Self> {
        use Opcode::*;
        const PAIRS: [(Opcode, Opcode); 4] = [(Lsss, Gtrs), (Lssu, Gtru), (Leqs, Geqs), (Lequ, Gequ)];
        match self {
            Add | Mul | And | Or | Xor | Eql | Neq | Mins | Minu | Maxs | Maxu => Some(self),
            _ => PAIRS.iter().find_map(|&(a, b)| (self == a).then_some(b).or((self == b).then_some(a))),
        }
    }
}
