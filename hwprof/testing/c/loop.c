#include "check.h"

static void check(void) {
  uint32_t round;
  HWPROF_BEGIN(network);
  for (round = 0; round < CHECK_ROUNDS; round++) {
    HWPROF_BEGIN(once);
    check_spin(CHECK_ITERATIONS);
    HWPROF_END(once);
    HWPROF_BEGIN(longer);
    check_spin(CHECK_ITERATIONS * CHECK_FACTOR);
    HWPROF_END(longer);
  }
  HWPROF_END(network);
}
