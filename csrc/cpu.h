/* Finds which of FP_TARGET_NAMES this CPU and operating system can run: a bit for each. */
#ifndef FASTPOSE_CPU_H
#define FASTPOSE_CPU_H

#include "dispatch.h"

#if defined(FP_X86)

#ifdef _MSC_VER
#include <intrin.h>
#define read_cpuid(leaf, part, registers) __cpuidex((int *)(registers), leaf, part)
#define saved_register_state() _xgetbv(0)
#else
#include <cpuid.h>
#define read_cpuid(leaf, part, r) __cpuid_count(leaf, part, r[0], r[1], r[2], r[3])
static unsigned saved_register_state(void) {
    unsigned low, high;
    __asm__ volatile("xgetbv" : "=a"(low), "=d"(high) : "c"(0));
    return low;
}
#endif

static int has_all(unsigned long long bits, unsigned wanted) { return (bits & wanted) == wanted; }

static unsigned find_runnable_targets(void) {
    const unsigned fma_osxsave_avx = 1u << 12 | 1u << 27 | 1u << 28;
    const unsigned avx2 = 1u << 5, avx_vnni = 1u << 4, avx512_vnni = 1u << 11;
    const unsigned avx512_f_dq_bw_vl = 1u << 16 | 1u << 17 | 1u << 30 | 1u << 31;
    const unsigned ymm_state = 0x06, zmm_state = 0xe6;
    unsigned basic[4], extended[4], more[4] = {0};

    read_cpuid(1, 0, basic);
    if (!has_all(basic[2], fma_osxsave_avx) || !has_all(saved_register_state(), ymm_state))
        return 1;
    read_cpuid(7, 0, extended);
    if (!has_all(extended[1], avx2))
        return 1;
    if (extended[0] >= 1)
        read_cpuid(7, 1, more);
    const int has_avx512 = has_all(extended[1], avx512_f_dq_bw_vl) &&
                           has_all(extended[2], avx512_vnni) &&
                           has_all(saved_register_state(), zmm_state);
    return 3 | has_all(more[0], avx_vnni) << 2 | has_avx512 << 3;
}

#elif defined(FP_ARM) && defined(__linux__)
#include <sys/auxv.h>
static unsigned find_runnable_targets(void) { return getauxval(AT_HWCAP) & HWCAP_ASIMDDP ? 7 : 3; }
#elif defined(FP_ARM) && defined(__APPLE__)
static unsigned find_runnable_targets(void) { return 7; }
#elif defined(FP_ARM)
static unsigned find_runnable_targets(void) { return 3; }
#else
static unsigned find_runnable_targets(void) { return 1; }
#endif

#endif
