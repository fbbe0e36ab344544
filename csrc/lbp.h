/* Local binary patterns, and the planes that the correlation filters read from them. */
#ifndef FASTPOSE_LBP_H
#define FASTPOSE_LBP_H

#include "dispatch.h"

#define BYTE_LANES (4 * LANES)

/* Codes `count` bytes, rounded up to BYTE_LANES, of an image that has a border. Bit 0 is the
 * neighbour to the right and the rest follow anticlockwise. A bit is set when its neighbour is at
 * least `margin` above the centre. */
FP_ROUTINE(void, code_pixels, (const uint8_t *pixels, ptrdiff_t stride, ptrdiff_t count,
                               int margin, uint8_t *codes));

/* Stretches grey levels to span 0 to 255, and returns their deviation then, or 0 if they span less
 * than `flat`. Both arrays have room for whole vectors. */
FP_ROUTINE(float, stretch_to_bytes, (float *grey, int count, float flat, uint8_t *bytes));

/* Spreads codes over one plane, or over eight with a bit each. Each plane has zero mean, and
 * together they have unit variance. `codes` is padded with zeros to whole vectors. */
FP_ROUTINE(void, spread_codes, (const uint8_t *codes, int count, int channels, float *planes));

#endif
