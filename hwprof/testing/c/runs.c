#include "check.h"

static void check(void) {
  uint32_t run;
  for (run = 0; run < CHECK_RUNS; run++) {
    HWPROF_BEGIN(network);
    HWPROF_BEGIN(_conv_1__d__);
    check_spin(CHECK_ITERATIONS);
    HWPROF_END(_conv_1__d__);
    HWPROF_END(network);
    hwprof_print("the application's own output");
  }
}
