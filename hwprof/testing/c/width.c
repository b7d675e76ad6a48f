#include "check.h"

/* Watch the clock until it goes back, has advanced by CHECK_PATIENCE, or seems to stand still. */
static void check(void) {
  uint64_t first, before, now;
  uint32_t still = 0;
  HWPROF_BEGIN(network);
  HWPROF_END(network);
  check_near_wrap();
  first = now = check_clock();
  do {
    before = now;
    check_spin(16);
    now = check_clock();
    still = now == before ? still + 1u : 0u;
  } while (now >= before && now - first < CHECK_PATIENCE && still < CHECK_ITERATIONS);
  check_say("before", before);
  check_say("after", now);
}
