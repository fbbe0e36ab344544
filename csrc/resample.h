/* Routines that turn a region of an image into a plane of grey floats. */
#ifndef FASTPOSE_RESAMPLE_H
#define FASTPOSE_RESAMPLE_H

#include "dispatch.h"

/* An 8-bit image of 1, 3 or 4 channels. Strides are bytes, of any sign. */
typedef struct {
    const uint8_t *data;
    int width, height, channels;
    ptrdiff_t row_stride, pixel_stride, channel_stride;
} Pixels;

/* The source pixels under one output pixel: the first weighs `head`, the last (if there are two or
 * more) `tail`, and those between `middle`. */
typedef struct {
    int first, count;
    float head, middle, tail;
} Span;

/* Blends the rows of each span into a row of grey, for `width` columns from `left`. */
FP_ROUTINE(void, blend_rows, (const Pixels *image, const Span *spans, int span_count, int left,
                              int width, float *out, ptrdiff_t out_stride));

/* Blends the columns of a strip of LANES rows, whose first column is `left` and whose stride is a
 * multiple of LANES, and writes its first `rows` rows. `scratch` is as large as the strip. */
FP_ROUTINE(void, blend_columns, (const float *strip, ptrdiff_t strip_stride, int left,
                                 const Span *spans, int span_count, int rows, float *scratch,
                                 float *out, ptrdiff_t out_stride));

/* Samples a square plane bilinearly on a smaller square grid, mapped by a 2 x 2 matrix about their
 * common centre. The grid must stay a pixel inside the plane, and be whole vectors wide. */
FP_ROUTINE(void, warp_plane, (const float *plane, int plane_side, const float *matrix, float *out,
                              int side));

/* Averages 2 x 2 blocks of a square plane whose side is a multiple of 2 * LANES. */
FP_ROUTINE(void, halve_plane, (const float *plane, int side, float *out));

/* Subtracts the mean and divides by the deviation plus `floor`; count is a multiple of LANES. */
FP_ROUTINE(void, standardise_plane, (float *plane, int count, float floor));

#endif
