/* The primitives of vector.h on AVX2 with FMA, and perhaps VNNI: a vector is two registers. */
#include <immintrin.h>

#define VECTOR_REGISTERS 8

typedef struct { __m256 low, high; } vf;
typedef struct { __m256i low, high; } vi;

#define UNARY(result, name, type, op) \
    INLINE result name(type a) { return (result){op(a.low), op(a.high)}; }
#define BINARY(type, name, op) \
    INLINE type name(type a, type b) { return (type){op(a.low, b.low), op(a.high, b.high)}; }

BINARY(vf, vf_add, _mm256_add_ps)
BINARY(vf, vf_sub, _mm256_sub_ps)
BINARY(vf, vf_mul, _mm256_mul_ps)
BINARY(vf, vf_div, _mm256_div_ps)
BINARY(vf, vf_min, _mm256_min_ps)
BINARY(vf, vf_max, _mm256_max_ps)
UNARY(vf, vf_sqrt, vf, _mm256_sqrt_ps)
UNARY(vf, vf_from_int, vi, _mm256_cvtepi32_ps)
UNARY(vi, vi_round, vf, _mm256_cvtps_epi32)
UNARY(vf, vf_from_bits, vi, _mm256_castsi256_ps)
UNARY(vi, vi_from_bits, vf, _mm256_castps_si256)
BINARY(vi, vi_add, _mm256_add_epi32)
BINARY(vi, vi_and, _mm256_and_si256)
BINARY(vi, vi_or, _mm256_or_si256)

INLINE vf vf_load(const float *p) { return (vf){_mm256_loadu_ps(p), _mm256_loadu_ps(p + 8)}; }
INLINE void vf_store(float *p, vf a) {
    _mm256_storeu_ps(p, a.low);
    _mm256_storeu_ps(p + 8, a.high);
}
INLINE vf vf_splat(float a) { return (vf){_mm256_set1_ps(a), _mm256_set1_ps(a)}; }
INLINE vf vf_fma(vf a, vf b, vf c) {
    return (vf){_mm256_fmadd_ps(a.low, b.low, c.low), _mm256_fmadd_ps(a.high, b.high, c.high)};
}
#define vf_fma_fast vf_fma

INLINE vf zip_registers(__m256 a, __m256 b) {
    const __m256 first = _mm256_unpacklo_ps(a, b), second = _mm256_unpackhi_ps(a, b);
    return (vf){_mm256_permute2f128_ps(first, second, 0x20),
                _mm256_permute2f128_ps(first, second, 0x31)};
}
INLINE vf vf_zip_low(vf a, vf b) { return zip_registers(a.low, b.low); }
INLINE vf vf_zip_high(vf a, vf b) { return zip_registers(a.high, b.high); }

INLINE __m256 even_lanes(vf a) {
    const __m256d pairs = _mm256_castps_pd(_mm256_shuffle_ps(a.low, a.high, 0x88));
    return _mm256_castpd_ps(_mm256_permute4x64_pd(pairs, 0xd8));
}
INLINE vf vf_even(vf a, vf b) { return (vf){even_lanes(a), even_lanes(b)}; }
INLINE vf vf_gather(const float *table, vi at) {
    return (vf){_mm256_i32gather_ps(table, at.low, 4), _mm256_i32gather_ps(table, at.high, 4)};
}

INLINE vi vi_load(const void *p) {
    return (vi){_mm256_loadu_si256((const __m256i *)p), _mm256_loadu_si256((const __m256i *)p + 1)};
}
INLINE void vi_store(void *p, vi a) {
    _mm256_storeu_si256((__m256i *)p, a.low);
    _mm256_storeu_si256((__m256i *)p + 1, a.high);
}
INLINE vi vi_splat(int32_t a) { return (vi){_mm256_set1_epi32(a), _mm256_set1_epi32(a)}; }
INLINE vi vi_shift_left(vi a, int bits) {
    return (vi){_mm256_slli_epi32(a.low, bits), _mm256_slli_epi32(a.high, bits)};
}

INLINE vi vi_load_bytes(const uint8_t *p) {
    return (vi){_mm256_cvtepu8_epi32(_mm_loadl_epi64((const __m128i *)p)),
                _mm256_cvtepu8_epi32(_mm_loadl_epi64((const __m128i *)(p + 8)))};
}
INLINE void vi_store_bytes(uint8_t *p, vi a) {
    const __m256i shorts = _mm256_packs_epi32(a.low, a.high);
    const __m256i order = _mm256_setr_epi32(0, 4, 1, 5, 0, 0, 0, 0);
    const __m256i bytes = _mm256_permutevar8x32_epi32(_mm256_packus_epi16(shorts, shorts), order);
    _mm_storeu_si128((__m128i *)p, _mm256_castsi256_si128(bytes));
}

INLINE __m256i four_products(__m256i a, __m256i w) {
    return _mm256_madd_epi16(_mm256_maddubs_epi16(a, w), _mm256_set1_epi16(1));
}
BINARY(vi, sum_of_four_products, four_products)
INLINE vi vi_dot4(vi sum, vi a, vi w) {
#if defined(FP_VECTOR_AVX_VNNI) && defined(__AVXVNNI__)
    return (vi){_mm256_dpbusd_avx_epi32(sum.low, a.low, w.low),
                _mm256_dpbusd_avx_epi32(sum.high, a.high, w.high)};
#else
    return vi_add(sum, sum_of_four_products(a, w));
#endif
}

INLINE __m256i at_least(__m256i a, __m256i b) { return _mm256_cmpeq_epi8(_mm256_max_epu8(a, b), a); }
BINARY(vi, vi_bytes_at_least, at_least)

INLINE vi grey_of_lanes(vi pixels) { return sum_of_four_products(pixels, vi_splat(0x010201)); }
INLINE vi vi_load_grey4(const uint8_t *p) { return grey_of_lanes(vi_load(p)); }

/* The second half starts four bytes early, so as not to read past the eighth pixel. */
INLINE __m256i load_eight_pixels(const uint8_t *p) {
    const __m256i spread = _mm256_setr_epi32(0x020100, 0x050403, 0x080706, 0x0b0a09, 0x060504,
                                             0x090807, 0x0c0b0a, 0x0f0e0d);
    const __m256i bytes = _mm256_setr_m128i(_mm_loadu_si128((const __m128i *)p),
                                            _mm_loadu_si128((const __m128i *)(p + 8)));
    return _mm256_shuffle_epi8(bytes, spread);
}
INLINE vi vi_load_grey3(const uint8_t *p) {
    return grey_of_lanes((vi){load_eight_pixels(p), load_eight_pixels(p + 24)});
}
