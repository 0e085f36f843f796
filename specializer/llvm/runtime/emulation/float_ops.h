/* Template: the routine for each float op at WIDTH. */
#include "packing.h"

#include "arithmetic.h"
#include "ordering.h"
#include "quotients.h"
#include "rounding.h"

BITS OWN(__mill_addf)(BITS a, BITS b) { return OWN(add)(a, b); }
BITS OWN(__mill_subf)(BITS a, BITS b) { return OWN(add)(a, b ^ SIGN); }
BITS OWN(__mill_mulf)(BITS a, BITS b) { return OWN(multiply)(a, b); }
BITS OWN(__mill_divf)(BITS a, BITS b) { return OWN(divide)(a, b); }
BITS OWN(__mill_sqrtf)(BITS a) { return OWN(square_root)(a); }
BITS OWN(__mill_fmaf)(BITS a, BITS b, BITS c) { return OWN(multiply_add)(a, b, c); }
BITS OWN(__mill_minf)(BITS a, BITS b) { return OWN(minimum)(a, b); }
BITS OWN(__mill_maxf)(BITS a, BITS b) { return OWN(maximum)(a, b); }

BITS OWN(__mill_floorf)(BITS a) { return OWN(round_to_whole)(a, DOWNWARD); }
BITS OWN(__mill_ceilf)(BITS a) { return OWN(round_to_whole)(a, UPWARD); }
BITS OWN(__mill_truncf)(BITS a) { return OWN(round_to_whole)(a, TOWARD_ZERO); }
BITS OWN(__mill_roundf)(BITS a) { return OWN(round_to_whole)(a, TIES_TO_EVEN); }

BITS OWN(__mill_eqlf)(BITS a, BITS b) { return OWN(is_equal)(a, b); }
BITS OWN(__mill_neqf)(BITS a, BITS b) { return !OWN(is_equal)(a, b); }
BITS OWN(__mill_lssf)(BITS a, BITS b) { return OWN(is_less)(a, b); }
BITS OWN(__mill_nlssf)(BITS a, BITS b) { return !OWN(is_less)(a, b); }
BITS OWN(__mill_leqf)(BITS a, BITS b) { return OWN(is_less_or_equal)(a, b); }
BITS OWN(__mill_nleqf)(BITS a, BITS b) { return !OWN(is_less_or_equal)(a, b); }
BITS OWN(__mill_ordf)(BITS a, BITS b) { return OWN(are_ordered)(a, b); }
BITS OWN(__mill_unordf)(BITS a, BITS b) { return !OWN(are_ordered)(a, b); }

#define INTEGER_WIDTH w
#include "integer_conversion.h"
#define INTEGER_WIDTH d
#include "integer_conversion.h"

BITS OWN(__mill_floats_w)(unsigned_w a) { return OWN(from_signed_w)(a); }
BITS OWN(__mill_floats_d)(unsigned_d a) { return OWN(from_signed_d)(a); }
BITS OWN(__mill_floatu_w)(unsigned_w a) { return OWN(from_unsigned_w)(a); }
BITS OWN(__mill_floatu_d)(unsigned_d a) { return OWN(from_unsigned_d)(a); }

unsigned_w JOIN(OWN(__mill_fixs), w)(BITS a) { return JOIN(OWN(to_signed), w)(a); }
unsigned_d JOIN(OWN(__mill_fixs), d)(BITS a) { return JOIN(OWN(to_signed), d)(a); }
unsigned_w JOIN(OWN(__mill_fixu), w)(BITS a) { return JOIN(OWN(to_unsigned), w)(a); }
unsigned_d JOIN(OWN(__mill_fixu), d)(BITS a) { return JOIN(OWN(to_unsigned), d)(a); }
