/* binary32 and binary64 in integer ops, for members without a float unit. */

#define WIDTH w
#include "float_ops.h"
#undef WIDTH

#define WIDTH d
#include "float_ops.h"
#define NARROW_WIDTH w
#include "float_conversion.h"
#undef WIDTH

unsigned_d __mill_convertf_w_d(unsigned_w a) { return convert_w_d(a); }
unsigned_w __mill_convertf_d_w(unsigned_d a) { return convert_d_w(a); }
