#include "check.h"

static void check(void) {
  uint64_t paused, resumed;
  HWPROF_BEGIN(network);
  hwprof_pause();
  paused = check_clock();
  check_spin(CHECK_ITERATIONS);
  paused = check_since(paused);
  hwprof_resume();
  resumed = check_clock();
  check_spin(CHECK_ITERATIONS);
  resumed = check_since(resumed);
  HWPROF_END(network);
  check_say("paused", paused);
  check_say("resumed", resumed);
}
