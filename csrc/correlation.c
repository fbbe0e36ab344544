#include "correlation.h"

#include "vector.h"

/* Does `width` bins, LANES at most; rows of spectra and of products are `stride` floats apart. */
INLINE void multiply_block(const float *spectra, int channels, ptrdiff_t stride, int width,
                           const float *filters, int classes, float *products) {
    const size_t bytes = 2 * (size_t)width * sizeof(float);
    float pairs[2 * LANES] = {0};
    vf real[8], imaginary[8];
    for (int channel = 0; channel < channels; channel++) {
        const float *from = spectra + channel * stride;
        if (width < LANES) from = memcpy(pairs, from, bytes);
        vf parts[2] = {vf_load(from), vf_load(from + LANES)};
        /* Four rounds of interleaving two vectors part their even and odd lanes. */
        UNROLLED for (int round = 0; round < 4; round++) vf_interleave(parts, 1);
        real[channel] = parts[0];
        imaginary[channel] = parts[1];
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
        float *to = width < LANES ? pairs : products;
        vf_store(to, vf_zip_low(out_real, out_imaginary));
        vf_store(to + LANES, vf_zip_high(out_real, out_imaginary));
        if (width < LANES) memcpy(products, pairs, bytes);
    }
}

void FP_NAME(multiply_spectra)(const float *spectra, int channels, int bins, const float *filters,
                               int classes, float *products) {
    const ptrdiff_t stride = 2 * (ptrdiff_t)bins;
    for (int bin = 0; bin < bins; bin += LANES) {
        const int width = bins - bin < LANES ? bins - bin : LANES;
        if (channels == 8)
            multiply_block(spectra + 2 * bin, 8, stride, width, filters, classes, products + 2 * bin);
        else
            multiply_block(spectra + 2 * bin, 1, stride, width, filters, classes, products + 2 * bin);
        filters += (ptrdiff_t)classes * channels * 2 * LANES;
    }
}
