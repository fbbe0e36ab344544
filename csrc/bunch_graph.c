#include "bunch_graph.h"

#include "vector.h"

/* Vectors of jets that stay in registers while a bunch streams past them. */
#define JET_TILE (VECTOR_REGISTERS >= 32 ? 2 : 1)
#define ROW_TILE 4

/* An integer below 2^23 added to the bits of 2^23 is a float: the maximum needs no conversion. */
#define TWO_TO_THE_23 8388608.0f

void FP_NAME(copy_window)(const int32_t *corner, ptrdiff_t stride, int width, int height,
                          int32_t *out, ptrdiff_t out_stride) {
    for (int y = 0; y < height; y++, corner += JET_WORDS * stride, out += width)
        for (int x = 0; x < width; x += LANES)
            UNROLLED for (int word = 0; word < JET_WORDS; word++)
                vi_store(out + word * out_stride + x, vi_load(corner + word * stride + x));
}

INLINE void correlate_tile(const int32_t *jets, ptrdiff_t stride, int vectors, const uint8_t *bunch,
                           int members, float *out) {
    const vf origin = vf_splat(TWO_TO_THE_23);
    vi words[JET_TILE][JET_WORDS];
    vf best[JET_TILE];
    UNROLLED for (int v = 0; v < vectors; v++) {
        best[v] = origin;
        UNROLLED for (int word = 0; word < JET_WORDS; word++)
            words[v][word] = vi_load(jets + word * stride + v * LANES);
    }
    for (const uint8_t *end = bunch + (ptrdiff_t)members * JET_BYTES; bunch < end; bunch += JET_BYTES) {
        vi sums[JET_TILE];
        UNROLLED for (int v = 0; v < vectors; v++) sums[v] = vi_from_bits(origin);
        UNROLLED for (int word = 0; word < JET_WORDS; word++) {
            const vi member = vi_splat_four_bytes(bunch + 4 * word);
            UNROLLED for (int v = 0; v < vectors; v++) sums[v] = vi_dot4(sums[v], member, words[v][word]);
        }
        UNROLLED for (int v = 0; v < vectors; v++) best[v] = vf_max(best[v], vf_from_bits(sums[v]));
    }
    UNROLLED for (int v = 0; v < vectors; v++) vf_store(out + v * LANES, vf_sub(best[v], origin));
}

void FP_NAME(correlate_bunch)(const int32_t *jets, ptrdiff_t stride, int count, const uint8_t *bunch,
                              int members, float *out) {
    int first = 0;
    for (; first + JET_TILE * LANES <= count; first += JET_TILE * LANES)
        correlate_tile(jets + first, stride, JET_TILE, bunch, members, out + first);
    if (first < count)
        correlate_tile(jets + first, stride, 1, bunch, members, out + first);
}

INLINE vf scan_rows(const float *const *corners, const int *strides, int nodes, int top, int rows,
                    vf start, vf best, float *out) {
    vf sums[ROW_TILE];
    UNROLLED for (int row = 0; row < rows; row++) sums[row] = start;
    for (int node = 0; node < nodes; node++)
        UNROLLED for (int row = 0; row < rows; row++)
            sums[row] = vf_add(sums[row], vf_load(corners[node] + (top + row) * strides[node]));
    UNROLLED for (int row = 0; row < rows; row++) {
        vf_store(out + (top + row) * LANES, sums[row]);
        best = vf_max(best, sums[row]);
    }
    return best;
}

float FP_NAME(scan_rigid_graph)(const float *const *corners, const int *strides, int nodes, int side,
                                float *sums) {
    /* Lanes past the side start so low that they never win. */
    static const float starts[2 * LANES] = {
        [LANES] = -1e30f, -1e30f, -1e30f, -1e30f, -1e30f, -1e30f, -1e30f, -1e30f,
        -1e30f,           -1e30f, -1e30f, -1e30f, -1e30f, -1e30f, -1e30f, -1e30f};
    const vf start = vf_load(starts + LANES - side);
    vf best = start;
    if (side < ROW_TILE) {
        for (int top = 0; top < side; top++)
            best = scan_rows(corners, strides, nodes, top, 1, start, best, sums);
    } else {
        for (int top = 0; top < side; top += ROW_TILE) /* the last tile overlaps the one before */
            best = scan_rows(corners, strides, nodes, top + ROW_TILE > side ? side - ROW_TILE : top,
                             ROW_TILE, start, best, sums);
    }
    return vf_largest(best);
}
