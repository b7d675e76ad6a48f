#include "check.h"

/* Each loop is a function of its own, and they differ, so that the compiler cannot merge them. */
static volatile uint32_t sink;

static HWPROF_CALL void first(void) {
  uint32_t i;
  for (i = 0; i < CHECK_ITERATIONS; i++) sink = i;
}

static HWPROF_CALL void second(void) {
  uint32_t i;
  for (i = 0; i < CHECK_ITERATIONS; i++) sink = sink ^ i;
}

/* A sampler that never interrupts must not hang the suite, and a busy host needs longer. */
static void run(void (*function)(void), uint32_t samples) {
  const uint64_t began = check_clock();
  while (hwprof_samples.count < samples && check_since(began) < (uint64_t)HWPROF_SAMPLE * CHECK_SAMPLES * 20u) {
    function();
    HWPROF_FENCE();
  }
}

static void check(void) {
  HWPROF_BEGIN(network);
  HWPROF_BEGIN(first);
  run(first, CHECK_SAMPLES / 2u);
  HWPROF_END(first);
  HWPROF_BEGIN(second);
  run(second, CHECK_SAMPLES);
  HWPROF_END(second);
  HWPROF_END(network);
  check_say("first", (uintptr_t)first);
  check_say("second", (uintptr_t)second);
  check_say("anchor", (uintptr_t)hwprof_sample);
}
