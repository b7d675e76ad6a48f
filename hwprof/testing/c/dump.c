#include "check.h"

static void check(void) {
  HWPROF_BEGIN(network);
  HWPROF_BEGIN(finished);
  check_spin(CHECK_ITERATIONS);
  HWPROF_END(finished);
  HWPROF_BEGIN(running);
  hwprof_dump();
}
