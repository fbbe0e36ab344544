#include "correlation.h"

#include "vector.h"

/* Does LANES of the `left` bins; rows of spectra and of products are `stride` floats apart. The
 * last block goes through a copy, as it may be short and the odd lanes' loads overhang it. */
INLINE void multiply_block(const float *spectra, int channels, ptrdiff_t stride, int left,
                           const float *filters, int classes, float *products) {
    const int is_last = left <= LANES;
    const size_t bytes = 2 * (size_t)(is_last ? left : LANES) * sizeof(float);
    float pairs[2 * LANES + 1] = {0};
    vf real[8], imaginary[8];
    for (int channel = 0; channel < channels; channel++) {
        const float *from = spectra + channel * stride;
        if (is_last) from = memcpy(pairs, from, bytes);
        real[channel] = vf_even(vf_load(from), vf_load(from + LANES));
        imaginary[channel] = vf_even(vf_load(from + 1), vf_load(from + 1 + LANES));
    }
    for (int label = 0; label < classes; label++, products += stride) {
        vf plus = vf_zero(), minus = vf_zero(), mixed = vf_zero(), crossed = vf_zero();
        UNROLLED for (int channel = 0; channel < channels; channel++, filters += 2 * LANES) {
            const vf filter_real = vf_load(filters), filter_imaginary = vf_load(filters + LANES);
            plus = vf_fma_fast(real[channel], filter_real, plus);
            minus = vf_fma_fast(imaginary[channel], filter_imaginary, minus);
            mixed = vf_fma_fast(real[channel], filter_imaginary, mixed);
            crossed = vf_fma_fast(imaginary[channel], filter_real, crossed);
        }
        const vf out_real = vf_sub(plus, minus), out_imaginary = vf_add(mixed, crossed);
        float *to = is_last ? pairs : products;
        vf_store(to, vf_zip_low(out_real, out_imaginary));
        vf_store(to + LANES, vf_zip_high(out_real, out_imaginary));
        if (is_last) memcpy(products, pairs, bytes);
    }
}

void FP_NAME(multiply_spectra)(const float *spectra, int channels, int bins, const float *filters,
                               int classes, float *products) {
    const ptrdiff_t stride = 2 * (ptrdiff_t)bins;
    for (int bin = 0; bin < bins; bin += LANES) {
        const int left = bins - bin;
        if (channels == 8)
            multiply_block(spectra + 2 * bin, 8, stride, left, filters, classes, products + 2 * bin);
        else
            multiply_block(spectra + 2 * bin, 1, stride, left, filters, classes, products + 2 * bin);
        filters += (ptrdiff_t)classes * channels * 2 * LANES;
    }
}
