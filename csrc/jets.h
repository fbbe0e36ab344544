/* Routines that turn Gabor magnitudes into jets and pooled features. */
#ifndef FASTPOSE_JETS_H
#define FASTPOSE_JETS_H

#include "dispatch.h"

/* A packed jet is 40 magnitudes as bytes, four to a word, with a Euclidean length of JET_LENGTH. */
#define JET_WORDS 10
#define JET_BYTES (4 * JET_WORDS)
#define JET_LENGTH 127

/* Packs `width` jets, a multiple of LANES, from JET_BYTES rows of magnitudes into JET_WORDS rows. */
FP_ROUTINE(void, pack_jets, (const float *magnitudes, int width, int32_t *out,
                             ptrdiff_t out_stride));

/* For each of `count` channels, the weighted sum of four corners. The channels are `channel_step`
 * apart, and LANES such steps fit in 31 bits. */
FP_ROUTINE(void, blend_corners, (const float *const *corners, const float *weights, int count,
                                 int channel_step, float *out));

/* The weighted sum of `count` rows, whose `width` is a multiple of LANES. */
FP_ROUTINE(void, weigh_rows, (const float *weights, int count, const float *rows,
                              ptrdiff_t row_stride, int width, float *out));

/* Transposes a matrix whose sides are multiples of LANES. */
FP_ROUTINE(void, transpose_matrix, (const float *matrix, int rows, int columns, float *out));

/* Writes the Euclidean lengths of `width` jets, laid out as for pack_jets. */
FP_ROUTINE(void, measure_jets, (const float *magnitudes, int width, float *lengths));

/* Divides each of those jets by its length plus `floor`. */
FP_ROUTINE(void, level_jets, (float *magnitudes, int width, const float *lengths, float floor));

/* The mean of whole vectors of values. */
FP_ROUTINE(float, average_values, (const float *values, int count));

#endif
