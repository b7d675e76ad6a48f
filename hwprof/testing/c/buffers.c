#include "check.h"

static hwprof_word inside[CHECK_STEPS], outside[CHECK_STEPS];

static void check(void) {
  uint32_t step;
  HWPROF_BEGIN(network);
  for (step = 0; step < CHECK_STEPS; step++) {
    uint64_t before = check_clock(), began;
    HWPROF_BEGIN(step);
    began = check_clock();
    check_spin(step % 7u * 20u);
    inside[step] = (hwprof_word)check_since(began);
    HWPROF_END(step);
    outside[step] = (hwprof_word)check_since(before);
  }
  HWPROF_END(network);
  for (step = 0; step < CHECK_STEPS; step++) {
    check_say("inside", inside[step]);
    check_say("outside", outside[step]);
  }
}
