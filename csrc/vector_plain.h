/* The primitives of vector.h in standard C, as loops that a compiler can vectorise by itself. */

#define VECTOR_REGISTERS 4

typedef struct { float lane[LANES]; } vf;
typedef union {
    int32_t lane[LANES];
    uint16_t pair[2 * LANES];
    uint8_t byte[4 * LANES];
} vi;

/* Defines a primitive by the value of its lane i. */
#define BY_LANE(type, name, parameters, value)                  \
    INLINE type name parameters {                               \
        type result;                                            \
        for (int i = 0; i < LANES; i++) result.lane[i] = value; \
        return result;                                          \
    }
#define BINARY(type, name, op) BY_LANE(type, name, (type a, type b), a.lane[i] op b.lane[i])
#define COPY(type, name, parameter, from)     \
    INLINE type name(parameter) {             \
        type result;                          \
        memcpy(&result, from, sizeof result); \
        return result;                        \
    }

BINARY(vf, vf_add, +)
BINARY(vf, vf_sub, -)
BINARY(vf, vf_mul, *)
BINARY(vf, vf_div, /)
BY_LANE(vi, vi_add, (vi a, vi b), (int32_t)((uint32_t)a.lane[i] + (uint32_t)b.lane[i]))
BINARY(vi, vi_and, &)
BINARY(vi, vi_or, |)
COPY(vf, vf_load, const float *p, p)
COPY(vi, vi_load, const void *p, p)
COPY(vf, vf_from_bits, vi a, &a)
COPY(vi, vi_from_bits, vf a, &a)
INLINE void vf_store(float *p, vf a) { memcpy(p, &a, sizeof a); }
INLINE void vi_store(void *p, vi a) { memcpy(p, &a, sizeof a); }

BY_LANE(vf, vf_splat, (float a), a)
BY_LANE(vf, vf_min, (vf a, vf b), a.lane[i] < b.lane[i] ? a.lane[i] : b.lane[i])
BY_LANE(vf, vf_max, (vf a, vf b), a.lane[i] > b.lane[i] ? a.lane[i] : b.lane[i])
BY_LANE(vf, vf_sqrt, (vf a), sqrtf(a.lane[i]))
/* The product of two floats is exact in a double; fmaf would be a slow library call. */
BY_LANE(vf, vf_fma, (vf a, vf b, vf c), (float)((double)a.lane[i] * b.lane[i] + c.lane[i]))
BY_LANE(vf, vf_fma_fast, (vf a, vf b, vf c), a.lane[i] * b.lane[i] + c.lane[i])
BY_LANE(vf, vf_zip_low, (vf a, vf b), i % 2 ? b.lane[i / 2] : a.lane[i / 2])
BY_LANE(vf, vf_zip_high, (vf a, vf b), i % 2 ? b.lane[8 + i / 2] : a.lane[8 + i / 2])
BY_LANE(vf, vf_even, (vf a, vf b), i < 8 ? a.lane[2 * i % LANES] : b.lane[2 * i % LANES])
BY_LANE(vf, vf_gather, (const float *table, vi at), table[at.lane[i]])
BY_LANE(vf, vf_from_int, (vi a), (float)a.lane[i])
/* Adding 1.5 * 2^23 leaves no bits for a fraction. Right for magnitudes under 2^22. */
BY_LANE(vi, vi_round, (vf a), (int32_t)(float)(a.lane[i] + 12582912.0f) - 12582912)

BY_LANE(vi, vi_splat, (int32_t a), a)
BY_LANE(vi, vi_shift_left, (vi a, int bits), (int32_t)((uint32_t)a.lane[i] << bits))
BY_LANE(vi, vi_load_bytes, (const uint8_t *p), p[i])
BY_LANE(vi, vi_load_grey3, (const uint8_t *p), p[3 * i] + 2 * p[3 * i + 1] + p[3 * i + 2])
BY_LANE(vi, vi_load_grey4, (const uint8_t *p), p[4 * i] + 2 * p[4 * i + 1] + p[4 * i + 2])

INLINE void vi_store_bytes(uint8_t *p, vi a) {
    for (int i = 0; i < LANES; i++) p[i] = (uint8_t)a.lane[i];
}

/* In 16 bits first, where every vector unit can multiply. */
INLINE vi vi_dot4(vi sum, vi a, vi w) {
    vi pairs;
    for (int i = 0; i < 2 * LANES; i++) {
        const int16_t low = (int16_t)(w.pair[i] << 8) >> 8, high = (int16_t)w.pair[i] >> 8;
        pairs.pair[i] = (uint16_t)((a.pair[i] & 0xff) * low + (a.pair[i] >> 8) * high);
    }
    for (int i = 0; i < LANES; i++)
        sum.lane[i] += ((int32_t)((uint32_t)pairs.lane[i] << 16) >> 16) + (pairs.lane[i] >> 16);
    return sum;
}

INLINE vi vi_bytes_at_least(vi a, vi b) {
    vi result;
    for (int i = 0; i < 4 * LANES; i++) result.byte[i] = a.byte[i] >= b.byte[i] ? 0xff : 0;
    return result;
}
