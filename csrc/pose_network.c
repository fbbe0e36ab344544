#include "pose_network.h"

#include "vector.h"

#define ORIENTATIONS 8
#define MAGNITUDE_GAIN 44.0f
#define SIGNED_GAIN 22.0f
#define SIGNED_CENTRE 64.0f

INLINE vi pack_word(const vf *values, vf gain, float offset) {
    vi word = vi_splat(0);
    UNROLLED for (int i = 0; i < 4; i++) {
        const vi byte = vi_round(vf_fma(values[i], gain, vf_splat(offset)));
        word = vi_or(word, vi_shift_left(byte, 8 * i));
    }
    return word;
}

/* Fills two words with magnitudes and four with signed parts; unused words are compiled away. */
INLINE void pack_words(const float *responses, int width, float floor, vi *words) {
    vf parts[2 * ORIENTATIONS], magnitudes[ORIENTATIONS], total = vf_zero();
    UNROLLED for (int i = 0; i < 2 * ORIENTATIONS; i++) parts[i] = vf_load(responses + i * width);
    UNROLLED for (int i = 0; i < ORIENTATIONS; i++) {
        const vf imaginary = parts[ORIENTATIONS + i];
        const vf energy = vf_fma(parts[i], parts[i], vf_mul(imaginary, imaginary));
        total = vf_add(total, energy);
        magnitudes[i] = vf_sqrt(energy);
    }
    const vf contrast = vf_sqrt(vf_mul(total, vf_splat(1.0f / ORIENTATIONS)));
    const vf gain = vf_div(vf_splat(MAGNITUDE_GAIN), vf_add(contrast, vf_splat(floor)));
    const vf signed_gain = vf_mul(gain, vf_splat(SIGNED_GAIN / MAGNITUDE_GAIN));
    UNROLLED for (int i = 0; i < 2; i++) words[i] = pack_word(magnitudes + 4 * i, gain, 0);
    UNROLLED for (int i = 0; i < 4; i++)
        words[2 + i] = pack_word(parts + 4 * i, signed_gain, SIGNED_CENTRE);
}

void FP_NAME(pack_magnitudes)(const float *responses, int width, float floor, int32_t *words) {
    for (int x = 0; x < width; x += LANES) {
        vi packed[6];
        pack_words(responses + x, width, floor, packed);
        vi_store(words + x, packed[0]);
        vi_store(words + width + x, packed[1]);
    }
}

void FP_NAME(pack_whole_jets)(const float *responses, int width, float floor, const int32_t *extras,
                        uint8_t *jets, int jet_step) {
    for (int x = 0; x < width; x += LANES, jets += LANES * jet_step) {
        vi words[8];
        vf pairs_of_jets[8];
        pack_words(responses + x, width, floor, words);
        words[6] = vi_load(extras + x);
        words[7] = vi_load(extras + width + x);
        UNROLLED for (int i = 0; i < 8; i++) pairs_of_jets[i] = vf_from_bits(words[i]);
        vf_interleave(pairs_of_jets, 3);
        UNROLLED for (int i = 0; i < 8; i++) {
            uint8_t pair[2 * JET_BYTES];
            vi_store(pair, vi_from_bits(pairs_of_jets[i]));
            memcpy(jets + 2 * i * jet_step, pair, JET_BYTES);
            memcpy(jets + (2 * i + 1) * jet_step, pair + JET_BYTES, JET_BYTES);
        }
    }
}
