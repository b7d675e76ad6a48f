#include "check.h"

/* The recorder's clock is the port's plus check_shift, so that even 64 bits can wrap inside a region.
 * Setting up a run takes an unknown time, so each attempt leaves twice as long before the wrap. */
static void check(void) {
  uint64_t lead, outside, inside;
  uint32_t wrapped = 0, spins;
  HWPROF_BEGIN(network); /* starts the clock */
  HWPROF_END(network);
  for (lead = CHECK_ITERATIONS; !wrapped && lead <= CHECK_MASK / 4u && lead <= CHECK_PATIENCE; lead *= 2u) {
    check_shift = 0u - lead - check_clock();
    HWPROF_BEGIN(network);
    outside = check_clock();
    HWPROF_BEGIN(across);
    inside = check_clock();
    for (spins = 0; hwprof_now() > CHECK_MASK / 2u && spins <= lead; spins++) check_spin(16);
    wrapped = spins != 0;
    inside = check_since(inside);
    HWPROF_END(across);
    outside = check_since(outside);
    HWPROF_END(network);
    check_say("inside", inside);
    check_say("outside", outside);
  }
  check_say("wrapped", wrapped && hwprof_now() <= CHECK_MASK / 2u);
}
