/* Prints the multiply-adds a second of the main routines, and of a loop that does nothing else. */
#define _POSIX_C_SOURCE 200809L
#include <stdio.h>
#include <time.h>

#include "bunch_graph.c"
#include "gabor.c"
#include "layers.c"

#define CHAINS (VECTOR_REGISTERS >= 32 ? 16 : 6)
#define ROUNDS 1000

static _Alignas(64) uint8_t bytes[1 << 18], results[1 << 16];
static _Alignas(64) float floats[1 << 13];

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + 1e-9 * time.tv_nsec;
}

static void report(const char *name, const char *kind, double multiply_adds, void (*job)(void)) {
    void (*volatile opaque)(void) = job;
    double best = 1;
    for (int trial = 0; trial < 200; trial++) {
        const double start = now();
        for (int call = 0; call < 20; call++) opaque();
        best = fmin(best, (now() - start) / 20);
    }
    printf("%s\t%s\t%g\n", name, kind, multiply_adds / best);
}

static void only_fma(void) {
    vf sums[CHAINS];
    const vf factor = vf_load(floats);
    UNROLLED for (int i = 0; i < CHAINS; i++) sums[i] = vf_load(floats + LANES * i);
    for (int round = 0; round < ROUNDS; round++)
        UNROLLED for (int i = 0; i < CHAINS; i++) sums[i] = vf_fma(sums[i], factor, factor);
    UNROLLED for (int i = 0; i < CHAINS; i++) vf_store(floats + LANES * i, sums[i]);
}

static void convolution(void) {
    const Weights layer = {(const int8_t *)bytes, floats, floats, 64, 3, 3 * 64};
    const Windows windows = {8, 8, 18 * 64, 2 * 64, 2 * 18 * 64, 64, 8 * 64};
    FP_NAME(apply_hidden_layer)(&layer, bytes + (1 << 16), &windows, results);
}

static void dense(void) {
    const Weights layer = {(const int8_t *)bytes, floats, floats, 160, 1, 1024};
    const Windows one = {1, 1, 0, 0, 0, 0, 0};
    FP_NAME(apply_hidden_layer)(&layer, bytes, &one, results);
}

static void bunch(void) {
    FP_NAME(correlate_bunch)((const int32_t *)bytes, 256, 256, bytes, 48, (float *)results);
}

static void gabor(void) {
    static const float *rows[7];
    static GaborBank bank = {floats, 3, 8};
    for (int i = 0; i < 7; i++) rows[i] = floats + 1024 + 320 * i;
    for (int y = 0; y < 32; y++) {
        FP_NAME(gabor_filter_row)(&bank, floats + 256, 1, 32, floats + 1024 + 320 * (y % 7));
        FP_NAME(gabor_filter_columns)(&bank, rows, 32, floats + 4096);
    }
}

int main(void) {
    report("peak", "float", 1.0 * LANES * CHAINS * ROUNDS, only_fma);
    report("3×3 convolution, 64 channels", "int8", 8 * 8 * 64 * 9 * 64, convolution);
    report("dense layer, 1024 to 160", "int8", 1024 * 160, dense);
    report("bunch correlation", "int8", 256 * 48 * JET_BYTES, bunch);
    /* Symmetry halves the taps: 35 multiplies for the rows, and 63 for the columns. */
    report("Gabor filters, 7×7", "float", 32 * 32 * (35 + 63), gabor);
    return 0;
}
