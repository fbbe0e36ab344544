#include "layers.h"

#include "vector.h"

/* A tile's sums stay in registers: each load of weights serves every window in it. */
#define TILE_WINDOWS (VECTOR_REGISTERS >= 32 ? 8 : 4)
#define TILE_VECTORS (VECTOR_REGISTERS >= 32 ? 2 : 1)
/* For a lone window: enough independent sums to hide the latency of a multiply-add. */
#define LONE_VECTORS 4

INLINE void store_hidden(uint8_t *out, vf values) {
    vi_store_bytes(out, vi_round(vf_clamp(values, 0, 127)));
}

/* Computes `vectors` vectors of outputs from output `first`, for each of `count` windows. */
INLINE void apply_tile(const Weights *layer, int first, int vectors, const uint8_t *const *windows,
                       int count, ptrdiff_t run_step, const ptrdiff_t *places, void *out,
                       int is_hidden) {
    const int runs = layer->runs, run_bytes = layer->run_bytes;
    const ptrdiff_t vector_step = (ptrdiff_t)LANES * runs * run_bytes;
    const int8_t *weights = layer->weights + first / LANES * vector_step;
    vi sums[TILE_WINDOWS][LONE_VECTORS];
    UNROLLED for (int w = 0; w < count; w++)
        UNROLLED for (int v = 0; v < vectors; v++) sums[w][v] = vi_splat(0);

    /* One flat loop: with two, compilers shuffle the sums between registers. */
    ptrdiff_t at = 0, run_end = run_bytes;
    for (const int8_t *end = weights + vector_step; weights < end; weights += 4 * LANES) {
        vi loaded[LONE_VECTORS];
        UNROLLED for (int v = 0; v < vectors; v++) loaded[v] = vi_load(weights + v * vector_step);
        UNROLLED for (int w = 0; w < count; w++) {
            const vi inputs = vi_splat_four_bytes(windows[w] + at);
            UNROLLED for (int v = 0; v < vectors; v++)
                sums[w][v] = vi_dot4(sums[w][v], inputs, loaded[v]);
        }
        if ((at += 4) == run_end) {
            run_end += run_step;
            at = run_end - run_bytes;
        }
    }

    UNROLLED for (int v = 0; v < vectors; v++) {
        const int output = first + v * LANES;
        const vf scale = vf_load(layer->scales + output), bias = vf_load(layer->biases + output);
        UNROLLED for (int w = 0; w < count; w++) {
            const vf values = vf_add(vf_mul(vf_from_int(sums[w][v]), scale), bias);
            if (is_hidden)
                store_hidden((uint8_t *)out + places[w] + output, values);
            else
                vf_store((float *)out + places[w] + output, values);
        }
    }
}

INLINE void apply_layer(const Weights *layer, const uint8_t *in, const Windows *grid, void *out,
                        int is_hidden) {
    const uint8_t *windows[TILE_WINDOWS] = {in};
    ptrdiff_t places[TILE_WINDOWS] = {0};
    const ptrdiff_t run_step = grid->run_step;
    int first = 0;

    if (grid->columns == 1 && grid->rows == 1) {
        for (; first + LONE_VECTORS * LANES <= layer->outputs; first += LONE_VECTORS * LANES)
            apply_tile(layer, first, LONE_VECTORS, windows, 1, run_step, places, out, is_hidden);
        for (; first + 2 * LANES <= layer->outputs; first += 2 * LANES)
            apply_tile(layer, first, 2, windows, 1, run_step, places, out, is_hidden);
        if (first < layer->outputs)
            apply_tile(layer, first, 1, windows, 1, run_step, places, out, is_hidden);
        return;
    }

    for (int row = 0, column = 0; row < grid->rows;) {
        /* A short last tile repeats its first window. */
        for (int w = 0; w < TILE_WINDOWS; w++) {
            const int inside = row < grid->rows;
            windows[w] = inside ? in + row * grid->row_step + column * grid->column_step : windows[0];
            places[w] = inside ? row * grid->out_row_step + column * grid->out_column_step : places[0];
            if (++column == grid->columns)
                column = 0, row++;
        }
        for (first = 0; first + TILE_VECTORS * LANES <= layer->outputs; first += TILE_VECTORS * LANES)
            apply_tile(layer, first, TILE_VECTORS, windows, TILE_WINDOWS, run_step, places, out, is_hidden);
        if (first < layer->outputs)
            apply_tile(layer, first, 1, windows, TILE_WINDOWS, run_step, places, out, is_hidden);
    }
}

void FP_NAME(apply_hidden_layer)(const Weights *layer, const uint8_t *in, const Windows *windows,
                                 uint8_t *out) {
    apply_layer(layer, in, windows, out, 1);
}

void FP_NAME(apply_output_layer)(const Weights *layer, const uint8_t *in, const Windows *windows,
                                 float *out) {
    apply_layer(layer, in, windows, out, 0);
}

void FP_NAME(quantise_row)(const float *values, int count, int root, float gain, float offset,
                           uint8_t *out) {
    for (int i = 0; i < count; i += LANES) {
        const vf value = root ? vf_sqrt(vf_load(values + i)) : vf_load(values + i);
        store_hidden(out + i, vf_add(vf_mul(value, vf_splat(gain)), vf_splat(offset)));
    }
}

/* The cell at or before a position, and how far past it the position lies. */
INLINE int locate(float position, int cells, float *past) {
    float place = (position + 1) * (0.5f * (float)cells) - 0.5f;
    place = place > 0 ? place : 0;
    place = place < (float)(cells - 1) ? place : (float)(cells - 1);
    const int cell = (int)place < cells - 2 ? (int)place : cells - 2;
    *past = place - (float)cell;
    return cell;
}

void FP_NAME(sample_map)(const Map *map, const float *positions, int count, uint8_t *out,
                         ptrdiff_t out_stride) {
    const Map grid = *map;
    for (int i = 0; i < count; i++, out += out_stride) {
        float right, down;
        const int x = locate(positions[2 * i], grid.width, &right);
        const int y = locate(positions[2 * i + 1], grid.height, &down);
        const uint8_t *upper = grid.data + y * grid.row_stride + x * grid.channels;
        const uint8_t *lower = upper + grid.row_stride;
        const uint8_t *corners[4] = {upper, upper + grid.channels, lower, lower + grid.channels};
        const float weights[4] = {(1 - right) * (1 - down), right * (1 - down), (1 - right) * down,
                                  right * down};
        for (int c = 0; c < grid.channels; c += LANES) {
            vf sum = vf_zero();
            UNROLLED for (int k = 0; k < 4; k++)
                sum = vf_fma(vf_from_int(vi_load_bytes(corners[k] + c)), vf_splat(weights[k]), sum);
            vi_store_bytes(out + c, vi_round(sum));
        }
    }
}
