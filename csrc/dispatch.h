/* Declares routines that exist once for each CPU target.
 *
 * A header says   FP_ROUTINE(void, scale_row, (float *row, int count));
 * its .c defines  void FP_NAME(scale_row)(float *row, int count) { ... }
 * Cython calls    scale_row[target](row, count)
 */
#ifndef FASTPOSE_DISPATCH_H
#define FASTPOSE_DISPATCH_H

#include <stddef.h>
#include <stdint.h>

/* Floats in a vector, on every target, so that layouts and roundings are the same on all. */
#define LANES 16

/* Slowest first. */
#if defined(__x86_64__) || defined(_M_X64)
#define FP_X86
#define FP_TARGET_NAMES "plain avx2 avx_vnni avx512"
#define FP_EACH_TARGET(prefix, name, suffix)               \
    prefix name##_plain suffix, prefix name##_avx2 suffix, \
    prefix name##_avx_vnni suffix, prefix name##_avx512 suffix
#elif defined(__aarch64__) || defined(_M_ARM64)
#define FP_ARM
#define FP_TARGET_NAMES "plain neon neon_dot"
#define FP_EACH_TARGET(prefix, name, suffix) \
    prefix name##_plain suffix, prefix name##_neon suffix, prefix name##_neon_dot suffix
#else
#define FP_TARGET_NAMES "plain"
#define FP_EACH_TARGET(prefix, name, suffix) prefix name##_plain suffix
#endif

#ifdef FP_TARGET
#define FP_JOIN(name, target) name##_##target
#define FP_EXPAND_AND_JOIN(name, target) FP_JOIN(name, target)
#define FP_NAME(name) FP_EXPAND_AND_JOIN(name, FP_TARGET)
#define FP_ROUTINE(result, name, parameters) result FP_NAME(name) parameters
#else
#define FP_ROUTINE(result, name, parameters)   \
    result FP_EACH_TARGET(, name, parameters); \
    static result(*const name[]) parameters = {FP_EACH_TARGET(&, name, )}
#endif

#endif
