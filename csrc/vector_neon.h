/* The primitives of vector.h on 64-bit NEON: a vector is four registers. */
#include <arm_neon.h>

#define VECTOR_REGISTERS 8

typedef struct { float32x4_t part[4]; } vf;
typedef struct { int32x4_t part[4]; } vi;

/* Defines a primitive by the value of its register i. */
#define BY_PART(type, name, parameters, value)                        \
    INLINE type name parameters {                                     \
        type result;                                                  \
        UNROLLED for (int i = 0; i < 4; i++) result.part[i] = value;  \
        return result;                                                \
    }
#define BINARY(type, name, op) BY_PART(type, name, (type a, type b), op(a.part[i], b.part[i]))

BINARY(vf, vf_add, vaddq_f32)
BINARY(vf, vf_sub, vsubq_f32)
BINARY(vf, vf_mul, vmulq_f32)
BINARY(vf, vf_div, vdivq_f32)
BINARY(vf, vf_min, vminnmq_f32)
BINARY(vf, vf_max, vmaxnmq_f32)
BINARY(vi, vi_add, vaddq_s32)
BINARY(vi, vi_and, vandq_s32)
BINARY(vi, vi_or, vorrq_s32)
BY_PART(vf, vf_load, (const float *p), vld1q_f32(p + 4 * i))
BY_PART(vf, vf_splat, (float a), vdupq_n_f32(a))
BY_PART(vf, vf_sqrt, (vf a), vsqrtq_f32(a.part[i]))
BY_PART(vf, vf_fma, (vf a, vf b, vf c), vfmaq_f32(c.part[i], a.part[i], b.part[i]))
#define vf_fma_fast vf_fma
BY_PART(vf, vf_from_int, (vi a), vcvtq_f32_s32(a.part[i]))
BY_PART(vi, vi_round, (vf a), vcvtnq_s32_f32(a.part[i]))
BY_PART(vf, vf_from_bits, (vi a), vreinterpretq_f32_s32(a.part[i]))
BY_PART(vi, vi_from_bits, (vf a), vreinterpretq_s32_f32(a.part[i]))
BY_PART(vi, vi_load, (const void *p), vreinterpretq_s32_u8(vld1q_u8((const uint8_t *)p + 16 * i)))
BY_PART(vi, vi_splat, (int32_t a), vdupq_n_s32(a))
BY_PART(vi, vi_shift_left, (vi a, int bits), vshlq_s32(a.part[i], vdupq_n_s32(bits)))
BY_PART(vi, vi_bytes_at_least, (vi a, vi b),
        vreinterpretq_s32_u8(
            vcgeq_u8(vreinterpretq_u8_s32(a.part[i]), vreinterpretq_u8_s32(b.part[i]))))

INLINE void vf_store(float *p, vf a) {
    UNROLLED for (int i = 0; i < 4; i++) vst1q_f32(p + 4 * i, a.part[i]);
}
INLINE void vi_store(void *p, vi a) {
    UNROLLED for (int i = 0; i < 4; i++)
        vst1q_u8((uint8_t *)p + 16 * i, vreinterpretq_u8_s32(a.part[i]));
}

INLINE vf zip_from(vf a, vf b, int i) {
    return (vf){{vzip1q_f32(a.part[i], b.part[i]), vzip2q_f32(a.part[i], b.part[i]),
                 vzip1q_f32(a.part[i + 1], b.part[i + 1]), vzip2q_f32(a.part[i + 1], b.part[i + 1])}};
}
INLINE vf vf_zip_low(vf a, vf b) { return zip_from(a, b, 0); }
INLINE vf vf_zip_high(vf a, vf b) { return zip_from(a, b, 2); }
INLINE vf vf_even(vf a, vf b) {
    return (vf){{vuzp1q_f32(a.part[0], a.part[1]), vuzp1q_f32(a.part[2], a.part[3]),
                 vuzp1q_f32(b.part[0], b.part[1]), vuzp1q_f32(b.part[2], b.part[3])}};
}
INLINE vf vf_gather(const float *table, vi at) {
    int32_t indices[LANES];
    float values[LANES];
    vi_store(indices, at);
    UNROLLED for (int i = 0; i < LANES; i++) values[i] = table[indices[i]];
    return vf_load(values);
}

INLINE vi widen(uint16x8_t low, uint16x8_t high) {
    return (vi){{vreinterpretq_s32_u32(vmovl_u16(vget_low_u16(low))),
                 vreinterpretq_s32_u32(vmovl_high_u16(low)),
                 vreinterpretq_s32_u32(vmovl_u16(vget_low_u16(high))),
                 vreinterpretq_s32_u32(vmovl_high_u16(high))}};
}
INLINE vi vi_load_bytes(const uint8_t *p) {
    const uint8x16_t bytes = vld1q_u8(p);
    return widen(vmovl_u8(vget_low_u8(bytes)), vmovl_high_u8(bytes));
}
INLINE uint8x16_t narrow(int32x4_t a, int32x4_t b) {
    return vreinterpretq_u8_u16(vuzp1q_u16(vreinterpretq_u16_s32(a), vreinterpretq_u16_s32(b)));
}
INLINE void vi_store_bytes(uint8_t *p, vi a) {
    vst1q_u8(p, vuzp1q_u8(narrow(a.part[0], a.part[1]), narrow(a.part[2], a.part[3])));
}

INLINE int32x4_t add_four_products(int32x4_t sum, int8x16_t a, int8x16_t w) {
#ifdef __ARM_FEATURE_DOTPROD
    return vdotq_s32(sum, a, w);
#else
    const int16x8_t low = vmull_s8(vget_low_s8(a), vget_low_s8(w));
    return vpadalq_s16(sum, vpaddq_s16(low, vmull_high_s8(a, w)));
#endif
}
BY_PART(vi, vi_dot4, (vi sum, vi a, vi w),
        add_four_products(sum.part[i], vreinterpretq_s8_s32(a.part[i]),
                          vreinterpretq_s8_s32(w.part[i])))

INLINE vi grey_of_planes(uint8x16_t red, uint8x16_t green, uint8x16_t blue) {
    const uint16x8_t low = vaddl_u8(vget_low_u8(red), vget_low_u8(blue));
    return widen(vaddq_u16(low, vshll_n_u8(vget_low_u8(green), 1)),
                 vaddq_u16(vaddl_high_u8(red, blue), vshll_high_n_u8(green, 1)));
}
INLINE vi vi_load_grey3(const uint8_t *p) {
    const uint8x16x3_t planes = vld3q_u8(p);
    return grey_of_planes(planes.val[0], planes.val[1], planes.val[2]);
}
INLINE vi vi_load_grey4(const uint8_t *p) {
    const uint8x16x4_t planes = vld4q_u8(p);
    return grey_of_planes(planes.val[0], planes.val[1], planes.val[2]);
}
