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

/* The SDK's event names are enum constants, whose numbers differ between SDKs. A perf_utils.h that was
 * included earlier hides them behind macros, and makes PI_PERF_CYCLES mean active cycles. */
