/* Routines of bunch-graph matching, on packed jets (see jets.h). */
#ifndef FASTPOSE_BUNCH_GRAPH_H
#define FASTPOSE_BUNCH_GRAPH_H

#include "jets.h"

/* Strings a window of a lattice, [row][JET_WORDS][stride], into JET_WORDS runs of width * height
 * words. It reads and writes up to a vector past each row. */
FP_ROUTINE(void, copy_window, (const int32_t *corner, ptrdiff_t stride, int width, int height,
                               int32_t *out, ptrdiff_t out_stride));

/* For each of `count` jets, whole vectors of them in JET_WORDS runs, writes its largest dot product
 * with the `members` jets of a bunch. */
FP_ROUTINE(void, correlate_bunch, (const int32_t *jets, ptrdiff_t stride, int count,
                                   const uint8_t *bunch, int members, float *out));

/* Slides a rigid graph over side x side places, at most LANES a side: adds up one window of each
 * node's similarity map into side rows of LANES sums, and returns the largest. */
FP_ROUTINE(float, scan_rigid_graph, (const float *const *corners, const int *strides, int nodes,
                                     int side, float *sums));

#endif
