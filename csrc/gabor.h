/* Routines of the Gabor transform.
 *
 * A wavelet with a round envelope is a row filter times a column filter. Orientations t and pi - t
 * share both, up to signs, so a bank of n orientations has n / 2 + 1 "pairs" to compute.
 * Every width here is a multiple of LANES.
 */
#ifndef FASTPOSE_GABOR_H
#define FASTPOSE_GABOR_H

#include "dispatch.h"

#define GABOR_MAX_RADIUS 96

/* One scale. For each pair, `taps` holds four filters from the centre outwards, radius + 1 values
 * each: the row's cosine and sine, then the column's. After them comes each pair's response to a
 * constant plane of ones. The envelope sums to one. */
typedef struct {
    const float *taps;
    int radius, orientations;
} GaborBank;

/* Filters a row at every stride-th pixel (1, 2 or 4) into two rows for each pair. It reads from
 * `radius` before `row` to `radius` after `stride * width`. */
FP_ROUTINE(void, gabor_filter_row, (const GaborBank *bank, const float *row, int stride, int width,
                                    float *out));

/* Filters down 2 * radius + 1 results of gabor_filter_row. Writes a row for each orientation's real
 * part, then one for each imaginary part. */
FP_ROUTINE(void, gabor_filter_columns, (const GaborBank *bank, const float *const *rows, int width,
                                        float *responses));

/* Turns a result of gabor_filter_columns into a row of magnitudes for each orientation. */
FP_ROUTINE(void, gabor_magnitudes, (const float *responses, int orientations, int width, float *out,
                                    ptrdiff_t out_stride));

#endif
