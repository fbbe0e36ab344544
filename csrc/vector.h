/* Vector primitives. Each target's header defines the same ones, with the same results to the bit.
 *
 * vf is 16 floats. vi is 16 int32, or 64 bytes to the primitives that say so. No pointer needs
 * alignment, though 64 bytes is faster. NaN inputs give unspecified lanes.
 *
 *   vf_load, vf_store, vf_splat, vf_add, vf_sub, vf_mul, vf_div, vf_min, vf_max, vf_sqrt
 *   vf_fma(a, b, c)              a * b + c, rounded once
 *   vf_fma_fast(a, b, c)         the same, but plain C rounds twice, which is much quicker there
 *   vf_zip_low(a, b), _high      a0 b0 a1 b1 ... from the low, or high, halves
 *   vf_even(a, b)                a0 a2 ... a14 b0 b2 ... b14
 *   vf_gather(table, indices)
 *   vf_from_int, vi_round        conversions; ties round to even
 *   vf_from_bits, vi_from_bits   reinterpretations
 *   vi_load, vi_store, vi_splat, vi_add, vi_and, vi_or, vi_shift_left
 *   vi_load_bytes, vi_store_bytes   16 bytes, one a lane; stored lanes must be 0 to 255
 *   vi_load_grey3, vi_load_grey4    R + 2G + B of 16 pixels of three, or four, bytes
 *   vi_dot4(sum, a, w)           adds the four byte products of each lane. a is 0 to 127 and w is
 *                                -127 to 127: then nothing saturates, and a's sign is moot
 *   vi_bytes_at_least(a, b)      0xff in each of 64 bytes where a >= b, unsigned
 *
 * VECTOR_REGISTERS is how many vectors the target's registers hold, to size a routine's tiles.
 */
#ifndef FASTPOSE_VECTOR_H
#define FASTPOSE_VECTOR_H

#include <math.h>
#include <string.h>

#include "dispatch.h"

#ifdef _MSC_VER
#define INLINE static __forceinline
#define UNROLLED
#else
#define INLINE static inline __attribute__((always_inline))
#ifdef __clang__
#pragma clang diagnostic ignored "-Wpass-failed"
#define UNROLLED _Pragma("clang loop unroll(full)")
#else
#define UNROLLED _Pragma("GCC unroll 16")
#endif
#endif

#if defined(FP_VECTOR_AVX512)
#include "vector_avx512.h"
#elif defined(FP_VECTOR_AVX2) || defined(FP_VECTOR_AVX_VNNI)
#include "vector_avx2.h"
#elif defined(FP_VECTOR_NEON) || defined(FP_VECTOR_NEON_DOT)
#include "vector_neon.h"
#else
#include "vector_plain.h"
#endif

INLINE vf vf_zero(void) { return vf_splat(0.0f); }

INLINE vf vf_clamp(vf a, float low, float high) {
    return vf_min(vf_max(a, vf_splat(low)), vf_splat(high));
}

INLINE vf vf_lerp(vf from, vf to, vf part) { return vf_add(from, vf_mul(vf_sub(to, from), part)); }

INLINE vi vi_splat_four_bytes(const void *bytes) {
    int32_t word;
    memcpy(&word, bytes, sizeof word);
    return vi_splat(word);
}

/* Folds the lanes in halves, in the same order on every target. */
#define FOLD_LANES(name, combine)                                 \
    INLINE float name(vf a) {                                     \
        float lanes[LANES];                                       \
        UNROLLED for (int round = 0; round < 4; round++)          \
            a = combine(vf_zip_low(a, a), vf_zip_high(a, a));     \
        vf_store(lanes, a);                                       \
        return lanes[0];                                          \
    }
FOLD_LANES(vf_sum, vf_add)
FOLD_LANES(vf_largest, vf_max)

/* Interleaves 2^rounds vectors in place: their first lanes come first, then their second lanes.
 * Four rounds transpose a 16 x 16 block. */
INLINE void vf_interleave(vf *vectors, int rounds) {
    const int half = 1 << (rounds - 1);
    UNROLLED for (int round = 0; round < rounds; round++) {
        vf zipped[LANES];
        UNROLLED for (int i = 0; i < half; i++) {
            zipped[2 * i] = vf_zip_low(vectors[i], vectors[i + half]);
            zipped[2 * i + 1] = vf_zip_high(vectors[i], vectors[i + half]);
        }
        UNROLLED for (int i = 0; i < 2 * half; i++) vectors[i] = zipped[i];
    }
}

INLINE void transpose_block(const float *from, ptrdiff_t from_stride, float *to,
                            ptrdiff_t to_stride) {
    vf block[LANES];
    UNROLLED for (int i = 0; i < LANES; i++) block[i] = vf_load(from + i * from_stride);
    vf_interleave(block, 4);
    UNROLLED for (int i = 0; i < LANES; i++) vf_store(to + i * to_stride, block[i]);
}

#endif
