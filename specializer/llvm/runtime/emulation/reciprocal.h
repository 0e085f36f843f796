/* 32-bit estimates of 1/x and 1/sqrt(x), from which division and square root are built.
 *
 * Both err on the low side. A quotient or root made from them is then never too large, its
 * remainder is never negative, and the last step only has to ask whether to add one.
 */
#ifndef MILL_RECIPROCAL_H
#define MILL_RECIPROCAL_H

#include "bits.h"

#define SEED_1(i) (1 << 24) / (257 + (i))
#define SEED_4(i) SEED_1(i), SEED_1(i + 1), SEED_1(i + 2), SEED_1(i + 3)
#define SEED_16(i) SEED_4(i), SEED_4(i + 4), SEED_4(i + 8), SEED_4(i + 12)
#define SEED_64(i) SEED_16(i), SEED_16(i + 16), SEED_16(i + 32), SEED_16(i + 48)

/* The reciprocal of the upper end of each of 256 intervals. */
static const unsigned_h reciprocal_seeds[256] = {SEED_64(0), SEED_64(64), SEED_64(128),
                                                 SEED_64(192)};

/* 2^63 / divisor, less at most 2.1, for a divisor whose top bit is set.
 *
 * With e = 1 - divisor * seed, the reciprocal is seed (1 + e)(1 + e^2)(1 + e^4)... and e is below
 * about 2^-8. Unlike two Newton steps, this has only three multiplies in a row.
 */
INLINE unsigned_w reciprocal(unsigned_w divisor) {
    unsigned_d seed = reciprocal_seeds[(divisor >> 23) & 255];
    unsigned_d error = ((unsigned_d)1 << 47) - divisor * seed;
    unsigned_d better = (seed << 24) + (seed * error >> 23);
    unsigned_d error_squared = (error >> 8) * (error >> 8) >> 40;
    return (better + (better * error_squared >> 38)) >> 8;
}

/* The same for the top 32 bits of a longer divisor, whose other bits can take 2 off the result. */
INLINE unsigned_w reciprocal_of_prefix(unsigned_w prefix) { return reciprocal(prefix) - 2; }

/* Entry i - 64 is 2^16 / sqrt((i + 1/2) / 64), rounded. */
static const unsigned_h root_seeds[192] = {
    65281, 64781, 64292, 63814, 63347, 62889, 62442, 62004, 61575, 61154, 60742, 60339,
    59943, 59555, 59175, 58801, 58435, 58075, 57722, 57376, 57035, 56700, 56372, 56049,
    55731, 55419, 55112, 54810, 54513, 54221, 53933, 53650, 53371, 53097, 52826, 52560,
    52298, 52040, 51785, 51535, 51288, 51044, 50804, 50567, 50333, 50103, 49876, 49652,
    49430, 49212, 48997, 48784, 48574, 48367, 48163, 47961, 47761, 47564, 47370, 47178,
    46988, 46800, 46615, 46432, 46251, 46072, 45895, 45720, 45547, 45376, 45207, 45040,
    44875, 44711, 44550, 44390, 44232, 44075, 43920, 43767, 43615, 43465, 43316, 43169,
    43024, 42879, 42737, 42595, 42456, 42317, 42180, 42044, 41910, 41776, 41644, 41514,
    41384, 41256, 41129, 41003, 40878, 40754, 40631, 40510, 40390, 40270, 40152, 40035,
    39919, 39803, 39689, 39576, 39464, 39352, 39242, 39133, 39024, 38916, 38810, 38704,
    38599, 38494, 38391, 38289, 38187, 38086, 37986, 37887, 37788, 37690, 37593, 37497,
    37401, 37307, 37213, 37119, 37027, 36935, 36843, 36753, 36663, 36573, 36485, 36397,
    36309, 36222, 36136, 36051, 35966, 35882, 35798, 35715, 35632, 35550, 35469, 35388,
    35307, 35228, 35148, 35070, 34991, 34914, 34837, 34760, 34684, 34608, 34533, 34458,
    34384, 34310, 34237, 34164, 34092, 34020, 33949, 33878, 33807, 33737, 33668, 33599,
    33530, 33461, 33393, 33326, 33259, 33192, 33126, 33060, 32994, 32929, 32864, 32800,
};

/* 2^32 / sqrt(x), less at most 8, for any x in [1, 4) of which prefix is floor(2^30 x). */
INLINE unsigned_w reciprocal_root(unsigned_w prefix) {
    unsigned_w seed = root_seeds[(prefix >> 24) - 64];
    unsigned_d factor = ((unsigned_d)3 << 62) - (unsigned_d)prefix * (seed * seed);
    unsigned_d better = seed * (factor >> 32) >> 15;
    unsigned_d error = ((unsigned_d)1 << 62) - prefix * (better * better >> 32);
    /* Newton's step errs low. Cutting x short can add 2 to it, and cutting the square short 1. */
    return better + (better * (error >> 24) >> 39) - 3;
}

#endif
