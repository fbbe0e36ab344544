#include "lbp.h"

#include "vector.h"

INLINE vi splat_byte(int value) {
    const uint8_t bytes[4] = {value, value, value, value};
    return vi_splat_four_bytes(bytes);
}

void FP_NAME(code_pixels)(const uint8_t *pixels, ptrdiff_t stride, ptrdiff_t count, int margin,
                          uint8_t *codes) {
    const ptrdiff_t around[8] = {1,  1 - stride, -stride, -1 - stride,
                                 -1, stride - 1, stride,  stride + 1};
    for (ptrdiff_t i = 0; i < count; i += BYTE_LANES) {
        /* Nothing exceeds the brightest centres by the margin. Without them no byte carries. */
        const vi centre = vi_load(pixels + i);
        const vi beatable = vi_bytes_at_least(splat_byte(255 - margin), centre);
        const vi threshold = vi_add(vi_and(centre, beatable), splat_byte(margin));
        vi code = vi_splat(0);
        UNROLLED for (int bit = 0; bit < 8; bit++) {
            const vi reached = vi_bytes_at_least(vi_load(pixels + i + around[bit]), threshold);
            code = vi_or(code, vi_and(reached, splat_byte(1 << bit)));
        }
        vi_store(codes + i, vi_and(code, beatable));
    }
}

INLINE float variance_of(vf sum, vf squares, int count) {
    const float mean = vf_sum(sum) / (float)count;
    return fmaxf(vf_sum(squares) / (float)count - mean * mean, 0.0f);
}

float FP_NAME(stretch_to_bytes)(float *grey, int count, float flat, uint8_t *bytes) {
    /* Levels are measured from the first, so copies of it in the last vector change nothing. */
    const float first = grey[0];
    for (int i = count; i % LANES; i++) grey[i] = first;
    vf below = vf_zero(), above = vf_zero(), sum = vf_zero(), squares = vf_zero();
    for (int i = 0; i < count; i += LANES) {
        const vf level = vf_sub(vf_load(grey + i), vf_splat(first));
        below = vf_min(below, level);
        above = vf_max(above, level);
        sum = vf_add(sum, level);
        squares = vf_add(squares, vf_mul(level, level));
    }
    const float depth = vf_largest(vf_sub(vf_zero(), below)), span = depth + vf_largest(above);
    if (span < flat) return 0.0f;

    const float gain = 255.0f / span;
    for (int i = 0; i < count; i += LANES) {
        const vf level = vf_add(vf_sub(vf_load(grey + i), vf_splat(first)), vf_splat(depth));
        vi_store_bytes(bytes + i, vi_round(vf_mul(level, vf_splat(gain))));
    }
    return gain * sqrtf(variance_of(sum, squares, count));
}

INLINE vf load_masked(const uint8_t *codes, int mask) {
    return vf_from_int(vi_and(vi_load_bytes(codes), vi_splat(mask)));
}

void FP_NAME(spread_codes)(const uint8_t *codes, int count, int channels, float *planes) {
    float means[8], variance = 0.0f;
    for (int channel = 0; channel < channels; channel++) {
        const int mask = channels == 1 ? 255 : 1 << channel;
        vf sum = vf_zero(), squares = vf_zero();
        for (int i = 0; i < count; i += LANES) {
            const vf value = load_masked(codes + i, mask);
            sum = vf_add(sum, value);
            squares = vf_add(squares, vf_mul(value, value));
        }
        means[channel] = vf_sum(sum) / (float)count;
        variance += variance_of(sum, squares, count) / (float)(channels << 2 * channel);
    }
    const float gain = variance > 0 ? 1.0f / sqrtf(variance) : 0.0f;
    for (int channel = 0; channel < channels; channel++, planes += count) {
        const int mask = channels == 1 ? 255 : 1 << channel;
        const vf mean = vf_splat(means[channel]), scale = vf_splat(gain / (float)(1 << channel));
        int i = 0;
        for (; i + LANES <= count; i += LANES)
            vf_store(planes + i, vf_mul(vf_sub(load_masked(codes + i, mask), mean), scale));
        if (i < count) {
            float tail[LANES];
            vf_store(tail, vf_mul(vf_sub(load_masked(codes + i, mask), mean), scale));
            memcpy(planes + i, tail, (size_t)(count - i) * sizeof(float));
        }
    }
}
