#ifndef __GAP9__
#error "hwprof: these probes are for GAP9, but this build is for another chip; generate them for that target"
#endif

#include <pmsis.h>
#include <stdio.h>

/* The controller follows the eight workers. pi_cl_cluster_nb_cores() would not find it: one SDK counts it
 * and another does not. The fabric controller is core 0 or 9. */
#define HWPROF_GAP9_CONTROLLER 8u

/* pi_perf_read is a switch over every event, which compilers leave as a call unless they are told. */
#define HWPROF_GAP9_READER static inline __attribute__((always_inline, flatten, unused))

/* The cluster runs in machine mode, where bit 3 of mstatus enables interrupts. */
static inline __attribute__((always_inline, unused)) uint32_t hwprof_gap9_mask(void) {
  uint32_t saved;
  __asm__ __volatile__("csrrci %0, 0x300, 8" : "=r"(saved) : : "memory");
  return saved;
}

static inline __attribute__((always_inline, unused)) void hwprof_gap9_unmask(uint32_t saved) {
  __asm__ __volatile__("csrw 0x300, %0" : : "r"(saved) : "memory");
}

/* The SDK's event names are enum constants, whose numbers differ between SDKs. A perf_utils.h that was
 * included earlier hides them behind macros, and makes PI_PERF_CYCLES mean active cycles. */
