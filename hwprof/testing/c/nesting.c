#include "check.h"

static void check(void) {
  int i;
  HWPROF_BEGIN(network);
  HWPROF_BEGIN(outer);
  for (i = 0; i < 2; i++) {
    HWPROF_BEGIN(inner);
    check_spin(CHECK_ITERATIONS);
    HWPROF_END(inner);
  }
  HWPROF_END(outer);
  HWPROF_BEGIN(after);
  check_spin(CHECK_ITERATIONS);
  HWPROF_END(after);
  HWPROF_END(network);
}
