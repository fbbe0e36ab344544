/* The primitives of vector.h on AVX-512 with VNNI. */
#include <immintrin.h>

#define VECTOR_REGISTERS 32

typedef __m512 vf;
typedef __m512i vi;

INLINE vf vf_load(const float *p) { return _mm512_loadu_ps(p); }
INLINE void vf_store(float *p, vf a) { _mm512_storeu_ps(p, a); }
INLINE vf vf_splat(float a) { return _mm512_set1_ps(a); }
INLINE vf vf_add(vf a, vf b) { return _mm512_add_ps(a, b); }
INLINE vf vf_sub(vf a, vf b) { return _mm512_sub_ps(a, b); }
INLINE vf vf_mul(vf a, vf b) { return _mm512_mul_ps(a, b); }
INLINE vf vf_div(vf a, vf b) { return _mm512_div_ps(a, b); }
INLINE vf vf_min(vf a, vf b) { return _mm512_min_ps(a, b); }
INLINE vf vf_max(vf a, vf b) { return _mm512_max_ps(a, b); }
INLINE vf vf_sqrt(vf a) { return _mm512_sqrt_ps(a); }
INLINE vf vf_fma(vf a, vf b, vf c) { return _mm512_fmadd_ps(a, b, c); }
#define vf_fma_fast vf_fma

#define PICK_LANES(a, b, ...) _mm512_permutex2var_ps(a, _mm512_set_epi32(__VA_ARGS__), b)
INLINE vf vf_zip_low(vf a, vf b) {
    return PICK_LANES(a, b, 23, 7, 22, 6, 21, 5, 20, 4, 19, 3, 18, 2, 17, 1, 16, 0);
}
INLINE vf vf_zip_high(vf a, vf b) {
    return PICK_LANES(a, b, 31, 15, 30, 14, 29, 13, 28, 12, 27, 11, 26, 10, 25, 9, 24, 8);
}
INLINE vf vf_even(vf a, vf b) {
    return PICK_LANES(a, b, 30, 28, 26, 24, 22, 20, 18, 16, 14, 12, 10, 8, 6, 4, 2, 0);
}
INLINE vf vf_gather(const float *table, vi at) { return _mm512_i32gather_ps(at, table, 4); }

INLINE vf vf_from_int(vi a) { return _mm512_cvtepi32_ps(a); }
INLINE vi vi_round(vf a) { return _mm512_cvtps_epi32(a); }
INLINE vf vf_from_bits(vi a) { return _mm512_castsi512_ps(a); }
INLINE vi vi_from_bits(vf a) { return _mm512_castps_si512(a); }

INLINE vi vi_load(const void *p) { return _mm512_loadu_si512(p); }
INLINE void vi_store(void *p, vi a) { _mm512_storeu_si512(p, a); }
INLINE vi vi_splat(int32_t a) { return _mm512_set1_epi32(a); }
INLINE vi vi_add(vi a, vi b) { return _mm512_add_epi32(a, b); }
INLINE vi vi_and(vi a, vi b) { return _mm512_and_si512(a, b); }
INLINE vi vi_or(vi a, vi b) { return _mm512_or_si512(a, b); }
INLINE vi vi_shift_left(vi a, int bits) { return _mm512_slli_epi32(a, bits); }

INLINE vi vi_load_bytes(const uint8_t *p) {
    return _mm512_cvtepu8_epi32(_mm_loadu_si128((const __m128i *)p));
}
INLINE void vi_store_bytes(uint8_t *p, vi a) {
    _mm_storeu_si128((__m128i *)p, _mm512_cvtepi32_epi8(a));
}

INLINE vi vi_dot4(vi sum, vi a, vi w) { return _mm512_dpbusd_epi32(sum, a, w); }
INLINE vi vi_bytes_at_least(vi a, vi b) { return _mm512_movm_epi8(_mm512_cmpge_epu8_mask(a, b)); }

INLINE vi grey_of_lanes(vi pixels) { return vi_dot4(vi_splat(0), pixels, vi_splat(0x010201)); }
INLINE vi vi_load_grey4(const uint8_t *p) { return grey_of_lanes(vi_load(p)); }
INLINE vi vi_load_grey3(const uint8_t *p) {
    const vi quarters = _mm512_set_epi32(0, 11, 10, 9, 0, 8, 7, 6, 0, 5, 4, 3, 0, 2, 1, 0);
    const vi spread = _mm512_set4_epi32(0x0b0a09, 0x080706, 0x050403, 0x020100);
    const vi bytes = _mm512_maskz_loadu_epi32(0x0fff, p);
    return grey_of_lanes(_mm512_shuffle_epi8(_mm512_permutexvar_epi32(quarters, bytes), spread));
}
