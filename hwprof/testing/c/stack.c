#include "check.h"

/* Even the small array is deeper than the probes' own frames. */
#define CHECK_FILL(name, bytes)                        \
  static HWPROF_CALL void name(void *unused) {         \
    volatile char array[bytes];                        \
    uint32_t i;                                        \
    for (i = 0; i < sizeof array; i++) array[i] = 1;   \
    (void)unused;                                      \
  }
CHECK_FILL(small, CHECK_ARRAY_BYTES)
CHECK_FILL(large, 2u * CHECK_ARRAY_BYTES)

/* By core number: the port's bounds, and an address that must lie between them. */
static uintptr_t seen[CHECK_CORES + 1u][3];

static HWPROF_CALL void look(void *unused) {
  const uint32_t core = check_core() < CHECK_CORES ? check_core() : CHECK_CORES;
  seen[core][0] = hwprof_stack_low();
  seen[core][1] = hwprof_stack_pointer();
  seen[core][2] = hwprof_stack_high();
  (void)unused;
}

static HWPROF_CALL void everywhere(void (*function)(void *)) {
  check_on_every_core(function);
  if (check_core() >= CHECK_CORES) function(0);
  HWPROF_FENCE();
}

static void check(void) {
  uint32_t core;
  HWPROF_BEGIN(network);
  everywhere(look);
  HWPROF_BEGIN(small);
  everywhere(small);
  HWPROF_END(small);
  HWPROF_BEGIN(large);
  everywhere(large);
  HWPROF_END(large);
  HWPROF_BEGIN(small);
  everywhere(small);
  HWPROF_END(small);
  HWPROF_END(network);
  for (core = 0; core <= CHECK_CORES; core++) {
    if (!seen[core][1]) continue;
    check_say("low", seen[core][0]);
    check_say("pointer", seen[core][1]);
    check_say("high", seen[core][2]);
  }
}
