/* Routines of the kernel subspaces and of nearest-prototype matching. Counts are whole vectors. */
#ifndef FASTPOSE_SUBSPACE_H
#define FASTPOSE_SUBSPACE_H

#include "dispatch.h"

/* Replaces each value by 2 ^ (value + offset), with the exponent held within -60 to 0, and returns
 * the largest. */
FP_ROUTINE(float, raise_two, (float *values, int count, float offset));

/* Adds to `sums` the squared distances from a point to `count` prototypes, which are columns. */
FP_ROUTINE(void, add_squared_distances, (const float *point, int dimensions,
                                         const float *prototypes, int count, float *sums));

#endif
