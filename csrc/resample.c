#include "resample.h"

#include "vector.h"

static const float LANE_NUMBERS[LANES] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};

INLINE vi load_grey(const uint8_t *pixels, int bytes) {
    return bytes == 1 ? vi_load_bytes(pixels)
         : bytes == 3 ? vi_load_grey3(pixels) : vi_load_grey4(pixels);
}

/* The rows between the first and the last weigh alike, so they add up as integers. */
INLINE void blend_packed(const uint8_t *top, ptrdiff_t stride, Span span, int width, int bytes,
                         float *out) {
    const float unit = bytes == 1 ? 1.0f : 0.25f;
    const vf head = vf_splat(span.head * unit), middle = vf_splat(span.middle * unit);
    const vf tail = vf_splat(span.tail * unit);
    for (int next = 0; next < width; next += LANES) {
        const int x = next < width - LANES ? next : width - LANES;
        const uint8_t *pixels = top + (ptrdiff_t)x * bytes;
        vi between = vi_splat(0);
        for (int row = 1; row < span.count - 1; row++)
            between = vi_add(between, load_grey(pixels + row * stride, bytes));
        const vi last = load_grey(pixels + (span.count - 1) * stride, bytes);
        vf sum = vf_mul(vf_from_int(load_grey(pixels, bytes)), head);
        sum = vf_add(sum, vf_mul(vf_from_int(between), middle));
        vf_store(out + x, vf_add(sum, vf_mul(vf_from_int(last), tail)));
    }
}

INLINE int32_t grey_of(const uint8_t *pixel, ptrdiff_t channel_stride) {
    return pixel[0] + 2 * pixel[channel_stride] + pixel[2 * channel_stride];
}

static float blend_one(const Pixels *image, const uint8_t *top, Span span) {
    const ptrdiff_t channel_stride = image->channels == 1 ? 0 : image->channel_stride;
    int32_t between = 0;
    for (int row = 1; row < span.count - 1; row++)
        between += grey_of(top + row * image->row_stride, channel_stride);
    const int32_t last = grey_of(top + (span.count - 1) * image->row_stride, channel_stride);
    return 0.25f * ((float)grey_of(top, channel_stride) * span.head + (float)between * span.middle +
                    (float)last * span.tail);
}

void FP_NAME(blend_rows)(const Pixels *image, const Span *spans, int span_count, int left,
                         int width, float *out, ptrdiff_t out_stride) {
    const ptrdiff_t bytes = image->pixel_stride, stride = image->row_stride;
    const int is_packed = image->channels == 1
                              ? bytes == 1 : image->channel_stride == 1 && (bytes == 3 || bytes == 4);
    /* In a view of three channels out of four, the byte after the last pixel may not be ours. */
    int packed = is_packed ? width - (bytes > image->channels) : 0;
    packed = packed < LANES ? 0 : packed;

    for (int i = 0; i < span_count; i++, out += out_stride) {
        const uint8_t *top = image->data + spans[i].first * stride + left * bytes;
        if (bytes == 1)
            blend_packed(top, stride, spans[i], packed, 1, out);
        else if (bytes == 3)
            blend_packed(top, stride, spans[i], packed, 3, out);
        else
            blend_packed(top, stride, spans[i], packed, 4, out);
        for (int x = packed; x < width; x++) out[x] = blend_one(image, top + x * bytes, spans[i]);
    }
}

INLINE vf blend_span(const float *columns, Span span) {
    vf between = vf_zero();
    for (int i = 1; i < span.count - 1; i++) between = vf_add(between, vf_load(columns + i * LANES));
    const vf last = vf_load(columns + (span.count - 1) * LANES);
    const vf sum = vf_add(vf_mul(vf_load(columns), vf_splat(span.head)),
                          vf_mul(between, vf_splat(span.middle)));
    return vf_add(sum, vf_mul(last, vf_splat(span.tail)));
}

/* Transposed, a column is one vector, so that blending columns needs no gathers. */
void FP_NAME(blend_columns)(const float *strip, ptrdiff_t strip_stride, int left,
                            const Span *spans, int span_count, int rows, float *scratch,
                            float *out, ptrdiff_t out_stride) {
    for (ptrdiff_t x = 0; x < strip_stride; x += LANES)
        transpose_block(strip + x, strip_stride, scratch + x * LANES, LANES);

    for (int x = 0; x < span_count; x += LANES) {
        const int columns = span_count - x < LANES ? span_count - x : LANES;
        float block[LANES * LANES];
        for (int i = 0; i < LANES; i++) {
            const Span span = spans[x + (i < columns ? i : 0)];
            vf_store(block + i * LANES, blend_span(scratch + (ptrdiff_t)(span.first - left) * LANES, span));
        }
        if (rows == LANES && columns == LANES) {
            transpose_block(block, LANES, out + x, out_stride);
            continue;
        }
        for (int row = 0; row < rows; row++)
            for (int i = 0; i < columns; i++) out[row * out_stride + x + i] = block[i * LANES + row];
    }
}

void FP_NAME(warp_plane)(const float *plane, int plane_side, const float *matrix, float *out,
                         int side) {
    const float centre = 0.5f * (float)(plane_side - 1), half = 0.5f * (float)(side - 1);
    for (int row = 0; row < side; row++) {
        const float down = (float)row - half;
        for (int column = 0; column < side; column += LANES, out += LANES) {
            const vf across = vf_add(vf_load(LANE_NUMBERS), vf_splat((float)column - half));
            const vf x = vf_add(vf_mul(across, vf_splat(matrix[0])), vf_splat(centre + down * matrix[1]));
            const vf y = vf_add(vf_mul(across, vf_splat(matrix[2])), vf_splat(centre + down * matrix[3]));
            const vf left = vf_from_int(vi_round(vf_sub(x, vf_splat(0.5f))));
            const vf top = vf_from_int(vi_round(vf_sub(y, vf_splat(0.5f))));
            const vi at = vi_round(vf_add(vf_mul(top, vf_splat((float)plane_side)), left));
            const float *below = plane + plane_side;
            const vf upper = vf_lerp(vf_gather(plane, at), vf_gather(plane + 1, at), vf_sub(x, left));
            const vf lower = vf_lerp(vf_gather(below, at), vf_gather(below + 1, at), vf_sub(x, left));
            vf_store(out, vf_lerp(upper, lower, vf_sub(y, top)));
        }
    }
}

void FP_NAME(halve_plane)(const float *plane, int side, float *out) {
    for (int row = 0; row < side; row += 2) {
        for (int x = 0; x < side; x += 2 * LANES, out += LANES) {
            const float *upper = plane + row * side + x, *lower = upper + side;
            vf pair[2] = {vf_add(vf_load(upper), vf_load(lower)),
                          vf_add(vf_load(upper + LANES), vf_load(lower + LANES))};
            /* Four rounds of interleaving two vectors part their even and odd lanes. */
            UNROLLED for (int round = 0; round < 4; round++) vf_interleave(pair, 1);
            vf_store(out, vf_mul(vf_add(pair[0], pair[1]), vf_splat(0.25f)));
        }
    }
}

void FP_NAME(standardise_plane)(float *plane, int count, float floor) {
    /* Measured from one of the values, the squares stay small enough for floats. */
    const float origin = plane[count / 2];
    vf sum = vf_zero(), squares = vf_zero();
    for (int i = 0; i < count; i += LANES) {
        const vf value = vf_sub(vf_load(plane + i), vf_splat(origin));
        sum = vf_add(sum, value);
        squares = vf_add(squares, vf_mul(value, value));
    }
    const float mean = vf_sum(sum) / (float)count;
    const float variance = vf_sum(squares) / (float)count - mean * mean;
    const vf gain = vf_splat(1.0f / (sqrtf(variance > 0 ? variance : 0) + floor));
    for (int i = 0; i < count; i += LANES)
        vf_store(plane + i, vf_mul(vf_sub(vf_load(plane + i), vf_splat(origin + mean)), gain));
}
