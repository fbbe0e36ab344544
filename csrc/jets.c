#include "jets.h"

#include "vector.h"

INLINE vf jet_lengths(const float *jets, int width) {
    vf energy = vf_splat(1e-12f);
    for (int channel = 0; channel < JET_BYTES; channel++) {
        const vf value = vf_load(jets + channel * width);
        energy = vf_fma_fast(value, value, energy);
    }
    return vf_sqrt(energy);
}

void FP_NAME(measure_jets)(const float *magnitudes, int width, float *lengths) {
    for (int x = 0; x < width; x += LANES) vf_store(lengths + x, jet_lengths(magnitudes + x, width));
}

void FP_NAME(level_jets)(float *magnitudes, int width, const float *lengths, float floor) {
    for (int x = 0; x < width; x += LANES) {
        const vf gain = vf_div(vf_splat(1), vf_add(vf_load(lengths + x), vf_splat(floor)));
        for (float *at = magnitudes + x; at < magnitudes + JET_BYTES * width; at += width)
            vf_store(at, vf_mul(vf_load(at), gain));
    }
}

void FP_NAME(pack_jets)(const float *magnitudes, int width, int32_t *out, ptrdiff_t out_stride) {
    for (int x = 0; x < width; x += LANES) {
        const float *jets = magnitudes + x;
        /* Where the image is flat, rounding noise stays short. */
        const vf lengths = vf_max(jet_lengths(jets, width), vf_splat(1e-3f));
        const vf gain = vf_div(vf_splat(JET_LENGTH), lengths);
        for (int word = 0; word < JET_WORDS; word++) {
            vi packed = vi_splat(0);
            UNROLLED for (int byte = 0; byte < 4; byte++) {
                const vf value = vf_mul(vf_load(jets + (4 * word + byte) * width), gain);
                packed = vi_or(packed, vi_shift_left(vi_round(value), 8 * byte));
            }
            vi_store(out + word * out_stride + x, packed);
        }
    }
}

void FP_NAME(blend_corners)(const float *const *corners, const float *weights, int count,
                            int channel_step, float *out) {
    for (int first = 0; first < count; first += LANES) {
        const int used = count - first < LANES ? count - first : LANES;
        int32_t places[LANES];
        float lanes[LANES];
        for (int lane = 0; lane < LANES; lane++) places[lane] = lane < used ? lane * channel_step : 0;
        vf sum = vf_zero();
        UNROLLED for (int corner = 0; corner < 4; corner++) {
            const float *channels = corners[corner] + (ptrdiff_t)first * channel_step;
            sum = vf_fma_fast(vf_gather(channels, vi_load(places)), vf_splat(weights[corner]), sum);
        }
        vf_store(lanes, sum);
        memcpy(out + first, lanes, used * sizeof(float));
    }
}

INLINE void weigh_tile(const float *weights, int count, const float *rows, ptrdiff_t row_stride,
                       int vectors, float *out) {
    vf sums[4];
    UNROLLED for (int v = 0; v < vectors; v++) sums[v] = vf_zero();
    for (int row = 0; row < count; row++, rows += row_stride) {
        const vf weight = vf_splat(weights[row]);
        UNROLLED for (int v = 0; v < vectors; v++)
            sums[v] = vf_fma_fast(vf_load(rows + v * LANES), weight, sums[v]);
    }
    UNROLLED for (int v = 0; v < vectors; v++) vf_store(out + v * LANES, sums[v]);
}

void FP_NAME(weigh_rows)(const float *weights, int count, const float *rows, ptrdiff_t row_stride,
                         int width, float *out) {
    int x = 0;
    for (; x + 4 * LANES <= width; x += 4 * LANES)
        weigh_tile(weights, count, rows + x, row_stride, 4, out + x);
    for (; x < width; x += LANES) weigh_tile(weights, count, rows + x, row_stride, 1, out + x);
}

void FP_NAME(transpose_matrix)(const float *matrix, int rows, int columns, float *out) {
    for (int y = 0; y < rows; y += LANES)
        for (int x = 0; x < columns; x += LANES)
            transpose_block(matrix + y * columns + x, columns, out + x * rows + y, rows);
}

float FP_NAME(average_values)(const float *values, int count) {
    vf sum = vf_zero();
    for (int i = 0; i < count; i += LANES) sum = vf_add(sum, vf_load(values + i));
    return vf_sum(sum) / count;
}
