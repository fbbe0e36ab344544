#include "subspace.h"

#include "vector.h"

float FP_NAME(raise_two)(float *values, int count, float offset) {
    /* ln(2)^k / k!, highest first: within 2e-7 of 2^x where |x| <= 1/2. */
    static const float series[] = {1.54035304e-4f, 1.33335581e-3f, 9.61812911e-3f, 5.55041087e-2f,
                                   2.40226507e-1f, 6.93147181e-1f, 1.0f};
    vf largest = vf_zero();
    for (int i = 0; i < count; i += LANES) {
        const vf exponent = vf_clamp(vf_add(vf_load(values + i), vf_splat(offset)), -60, 0);
        const vi whole = vi_round(exponent);
        const vf fraction = vf_sub(exponent, vf_from_int(whole));
        vf power = vf_splat(series[0]);
        UNROLLED for (int k = 1; k < 7; k++) power = vf_fma_fast(power, fraction, vf_splat(series[k]));
        const vf scale = vf_from_bits(vi_shift_left(vi_add(whole, vi_splat(127)), 23));
        power = vf_mul(power, scale);
        vf_store(values + i, power);
        largest = vf_max(largest, power);
    }
    return vf_largest(largest);
}

void FP_NAME(add_squared_distances)(const float *point, int dimensions, const float *prototypes,
                                    int count, float *sums) {
    for (int first = 0; first < count; first += LANES) {
        vf sum = vf_load(sums + first);
        for (ptrdiff_t axis = 0; axis < dimensions; axis++) {
            const vf gap = vf_sub(vf_load(prototypes + axis * count + first), vf_splat(point[axis]));
            sum = vf_fma_fast(gap, gap, sum);
        }
        vf_store(sums + first, sum);
    }
}
