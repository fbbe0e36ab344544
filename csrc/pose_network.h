/* Routines that turn a row of Gabor responses, of eight orientations, into the pose model's jets.
 *
 * Responses are divided by their root mean square magnitude plus `floor`, which bounds them by the
 * root of eight: the gains put them in 0..127 with no clamp. A word is four bytes.
 */
#ifndef FASTPOSE_POSE_NETWORK_H
#define FASTPOSE_POSE_NETWORK_H

#include "dispatch.h"

#define JET_BYTES 32

/* Writes two rows of `width` words: the eight magnitudes. */
FP_ROUTINE(void, pack_magnitudes, (const float *responses, int width, float floor, int32_t *words));

/* Writes a jet every `jet_step` bytes: eight magnitudes, eight real and eight imaginary parts, and
 * a word from each of the two rows of `extras`. */
FP_ROUTINE(void, pack_whole_jets, (const float *responses, int width, float floor, const int32_t *extras,
                             uint8_t *jets, int jet_step));

#endif
