#include "check.h"

static void work(void *unused) {
  (void)unused;
  HWPROF_BEGIN(work);
  check_spin(CHECK_ITERATIONS);
  HWPROF_END(work);
}

static void check(void) {
  HWPROF_BEGIN(network);
  HWPROF_BEGIN(fork);
  check_on_every_core(work);
  HWPROF_END(fork);
  HWPROF_END(network);
}
