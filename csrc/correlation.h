/* The product of a spectrum with a bank of correlation filters. */
#ifndef FASTPOSE_CORRELATION_H
#define FASTPOSE_CORRELATION_H

#include "dispatch.h"

/* products[class][bin] is the sum over 1 or 8 channels of spectra[channel][bin] times the filter.
 * Both hold complex numbers as pairs. `filters` is [bin / LANES][class][channel][2][LANES], with
 * real parts before imaginary ones, so that it is read once, in order. */
FP_ROUTINE(void, multiply_spectra, (const float *spectra, int channels, int bins,
                                    const float *filters, int classes, float *products));

#endif
