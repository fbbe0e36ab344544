#include "gabor.h"

#include "vector.h"

/* The bundled model's radius: with a constant one, the loops over taps unroll. */
#define SMALL_RADIUS 3

INLINE vf load_strided(const float *p, int stride) {
    if (stride == 1)
        return vf_load(p);
    const vf first = vf_even(vf_load(p), vf_load(p + LANES));
    if (stride == 2)
        return first;
    return vf_even(first, vf_even(vf_load(p + 2 * LANES), vf_load(p + 3 * LANES)));
}

INLINE void filter_row(const GaborBank *bank, int radius, const float *row, int stride, int width,
                       float *out) {
    const int pairs = bank->orientations / 2 + 1;
    for (int x = 0; x < width; x += LANES) {
        vf even[GABOR_MAX_RADIUS + 1], odd[GABOR_MAX_RADIUS + 1];
        const vf centre = load_strided(row + x * stride, stride);
        for (int t = 1; t <= radius; t++) {
            const vf after = load_strided(row + x * stride + t, stride);
            const vf before = load_strided(row + x * stride - t, stride);
            even[t] = vf_add(after, before);
            odd[t] = vf_sub(after, before);
        }
        for (int pair = 0; pair < pairs; pair++) {
            const float *cosines = bank->taps + 4 * pair * (radius + 1), *sines = cosines + radius + 1;
            vf cosine = vf_mul(centre, vf_splat(cosines[0])), sine = vf_zero();
            for (int t = 1; t <= radius; t++) {
                cosine = vf_fma(even[t], vf_splat(cosines[t]), cosine);
                sine = vf_fma(odd[t], vf_splat(sines[t]), sine);
            }
            vf_store(out + 2 * pair * width + x, cosine);
            vf_store(out + (2 * pair + 1) * width + x, sine);
        }
    }
}

void FP_NAME(gabor_filter_row)(const GaborBank *bank, const float *row, int stride, int width,
                               float *out) {
    if (bank->radius == SMALL_RADIUS && stride == 1)
        filter_row(bank, SMALL_RADIUS, row, 1, width, out);
    else if (bank->radius == SMALL_RADIUS && stride == 2)
        filter_row(bank, SMALL_RADIUS, row, 2, width, out);
    else
        filter_row(bank, bank->radius, row, stride, width, out);
}

typedef struct { vf cosine, sine; } Filtered;

/* `rows` points at the middle row. Whichever half a caller leaves unused is compiled away. */
INLINE Filtered filter_column(const float *const *rows, int at, const float *taps, int pair,
                              int radius) {
    const float *cosines = taps + (4 * pair + 2) * (radius + 1), *sines = cosines + radius + 1;
    Filtered sum = {vf_mul(vf_load(rows[0] + at), vf_splat(cosines[0])), vf_zero()};
    for (int t = 1; t <= radius; t++) {
        const vf below = vf_load(rows[t] + at), above = vf_load(rows[-t] + at);
        sum.cosine = vf_fma(vf_add(below, above), vf_splat(cosines[t]), sum.cosine);
        sum.sine = vf_fma(vf_sub(below, above), vf_splat(sines[t]), sum.sine);
    }
    return sum;
}

INLINE void filter_columns(const GaborBank *bank, int radius, const float *const *rows, int width,
                           float *real) {
    const int count = bank->orientations, last = count / 2;
    const float *taps = bank->taps, *constant = taps + 4 * (last + 1) * (radius + 1);
    float *imaginary = real + count * width;

    for (int x = 0; x < width; x += LANES) {
        /* The last pair has no wave along rows and the first none down columns: together they are
         * the bare envelope, whose response takes the DC out of every real part. */
        const vf mean = filter_column(rows, 2 * last * width + x, taps, 0, radius).cosine;

        const Filtered upright = filter_column(rows, 2 * last * width + x, taps, last, radius);
        vf_store(real + last * width + x, vf_fma(mean, vf_splat(-constant[last]), upright.cosine));
        vf_store(imaginary + last * width + x, upright.sine);

        const vf level = filter_column(rows, x, taps, 0, radius).cosine;
        vf_store(real + x, vf_fma(mean, vf_splat(-constant[0]), level));
        vf_store(imaginary + x, filter_column(rows, width + x, taps, 0, radius).cosine);

        for (int pair = 1; pair < last; pair++) {
            const Filtered even = filter_column(rows, 2 * pair * width + x, taps, pair, radius);
            const Filtered odd = filter_column(rows, (2 * pair + 1) * width + x, taps, pair, radius);
            const vf both = vf_fma(mean, vf_splat(-constant[pair]), even.cosine);
            vf_store(real + pair * width + x, vf_sub(both, odd.sine));
            vf_store(imaginary + pair * width + x, vf_add(even.sine, odd.cosine));
            vf_store(real + (count - pair) * width + x, vf_add(both, odd.sine));
            vf_store(imaginary + (count - pair) * width + x, vf_sub(even.sine, odd.cosine));
        }
    }
}

void FP_NAME(gabor_filter_columns)(const GaborBank *bank, const float *const *rows, int width,
                                   float *responses) {
    if (bank->radius == SMALL_RADIUS)
        filter_columns(bank, SMALL_RADIUS, rows + SMALL_RADIUS, width, responses);
    else
        filter_columns(bank, bank->radius, rows + bank->radius, width, responses);
}

void FP_NAME(gabor_magnitudes)(const float *responses, int orientations, int width, float *out,
                               ptrdiff_t out_stride) {
    for (int i = 0; i < orientations; i++, responses += width, out += out_stride) {
        for (int x = 0; x < width; x += LANES) {
            const vf real = vf_load(responses + x);
            const vf imaginary = vf_load(responses + orientations * width + x);
            vf_store(out + x, vf_sqrt(vf_fma(real, real, vf_mul(imaginary, imaginary))));
        }
    }
}
