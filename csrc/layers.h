/* Dense layers on bytes. A convolution is a dense layer over windows, so one routine does both. */
#ifndef FASTPOSE_LAYERS_H
#define FASTPOSE_LAYERS_H

#include "dispatch.h"

/* Output i is scales[i] * (weights[i] . inputs) + biases[i]. Inputs are 0 to 127, and come as `runs`
 * runs of `run_bytes`, a multiple of four. Weights lie as [outputs / 16][inputs / 4][16][4]. */
typedef struct {
    const int8_t *weights;
    const float *scales, *biases;
    int outputs, runs, run_bytes;
} Weights;

/* A grid of windows and the places of their results. Steps count elements. */
typedef struct {
    int columns, rows;
    ptrdiff_t run_step, column_step, row_step, out_column_step, out_row_step;
} Windows;

/* A grid of byte vectors, channels last. */
typedef struct {
    uint8_t *data;
    int width, height, channels;
    ptrdiff_t row_stride;
} Map;

/* Writes the outputs rounded and clamped to 0..127, which rectifies them for the next layer. */
FP_ROUTINE(void, apply_hidden_layer, (const Weights *layer, const uint8_t *in,
                                      const Windows *windows, uint8_t *out));

FP_ROUTINE(void, apply_output_layer, (const Weights *layer, const uint8_t *in,
                                      const Windows *windows, float *out));

/* Writes gain * value + offset, rounded and clamped to 0..127, after a square root if `root`. It
 * reads and writes whole vectors. */
FP_ROUTINE(void, quantise_row, (const float *values, int count, int root, float gain, float offset,
                                uint8_t *out));

/* Samples a map, whose channels are whole vectors, bilinearly at `count` pairs of x and y that run
 * from -1 to 1 across it. Positions outside it, and NaN, take its edge. */
FP_ROUTINE(void, sample_map, (const Map *map, const float *positions, int count, uint8_t *out,
                              ptrdiff_t out_stride));

#endif
