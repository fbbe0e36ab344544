/* Prints a checksum of each vector primitive over seeded inputs: all targets must print the same. */
#include <stdio.h>

#include "vector.h"

static uint32_t state = 1;
static uint32_t next(void) { return (state = state * 1664525u + 1013904223u) >> 8; }

static float floats[3][LANES];
static uint8_t bytes[2][4 * LANES], small[4 * LANES], signed_bytes[4 * LANES];
static int32_t indices[LANES];

static void draw(void) {
    for (int i = 0; i < 3 * LANES; i++)  /* quarters of the last row make ties to round */
        floats[i / LANES][i % LANES] = (float)((int)(next() % 2001) - 1000) / (i < 2 * LANES ? 7.3f : 4);
    for (int i = 0; i < 4 * LANES; i++) {
        bytes[0][i] = (uint8_t)next();
        bytes[1][i] = i % 5 ? (uint8_t)next() : bytes[0][i];
        small[i] = next() % 3 ? next() % 128 : 127;
        signed_bytes[i] = (uint8_t)(next() % 3 ? next() % 255 - 127 : 127);
        indices[i % LANES] = (int32_t)(next() % LANES);
    }
}

static vi through_bytes(vi lanes) {
    uint8_t stored[4 * LANES] = {0};
    vi_store_bytes(stored + 1, lanes);
    return vi_load(stored);
}

#define CHECK(value)                                                                       \
    do {                                                                                   \
        uint32_t sum = 0, lanes[LANES];                                                    \
        for (int round = 0; round < 200; round++) {                                        \
            draw();                                                                        \
            const vf a = vf_load(floats[0]), b = vf_load(floats[1]), c = vf_load(floats[2]); \
            const vi p = vi_load(bytes[0]), q = vi_load(bytes[1]);                         \
            (void)a, (void)b, (void)c, (void)p, (void)q;                                   \
            vi_store(lanes, value);                                                        \
            for (int i = 0; i < LANES; i++) sum = (sum ^ sum >> 13) * 31 + lanes[i];       \
        }                                                                                  \
        printf("line %d: %u\n", __LINE__, (unsigned)sum);                                        \
    } while (0)
#define CHECK_FLOATS(value) CHECK(vi_from_bits(value))

int main(void) {
    CHECK_FLOATS(vf_add(a, b));
    CHECK_FLOATS(vf_sub(a, b));
    CHECK_FLOATS(vf_mul(a, b));
    CHECK_FLOATS(vf_div(a, vf_add(b, vf_splat(0.01f))));
    CHECK_FLOATS(vf_min(a, b));
    CHECK_FLOATS(vf_max(a, b));
    CHECK_FLOATS(vf_sqrt(vf_mul(vf_mul(a, a), vf_splat(1.7f))));
    CHECK_FLOATS(vf_fma(a, b, c));
    CHECK_FLOATS(vf_fma_fast(c, c, c));
    CHECK_FLOATS(vf_zip_low(a, b));
    CHECK_FLOATS(vf_zip_high(a, b));
    CHECK_FLOATS(vf_even(a, b));
    CHECK_FLOATS(vf_gather(floats[0], vi_load(indices)));
    CHECK_FLOATS(vf_splat(vf_sum(a)));
    CHECK_FLOATS(vf_splat(vf_largest(a)));
    CHECK_FLOATS(vf_from_int(p));
    CHECK_FLOATS(vf_from_bits(vi_load(small)));
    CHECK(vi_round(c));
    CHECK(vi_add(vi_round(a), vi_splat(-77)));
    CHECK(vi_and(p, q));
    CHECK(vi_or(p, q));
    CHECK(vi_shift_left(p, 8));
    CHECK(vi_load_bytes(bytes[0] + 3));
    CHECK(through_bytes(vi_load_bytes(bytes[0])));
    CHECK(vi_load_grey3(bytes[0] + 1));
    CHECK(vi_load_grey4(bytes[0]));
    CHECK(vi_dot4(vi_round(a), vi_load(small), vi_load(signed_bytes)));
    CHECK(vi_bytes_at_least(p, q));
    return 0;
}
