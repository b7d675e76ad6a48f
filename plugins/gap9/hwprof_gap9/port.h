#ifndef __GAP9__
#error "hwprof: these probes are for GAP9, but this build is for another chip; generate them for that target"
#endif

#include <pmsis.h>
#include <stdio.h>

/* The SDK's event names are enum constants, and their numbers are not published. A perf_utils.h that was
 * included earlier hides them behind macros, and makes PI_PERF_CYCLES mean active cycles. */
