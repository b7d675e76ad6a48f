#include "check.h"

/* By core number. The last entry takes every number that no worker should have. */
static volatile uint32_t calls[CHECK_CORES + 1u], masters[CHECK_CORES + 1u];

static void answer(void *unused) {
  uint32_t core = check_core() < CHECK_CORES ? check_core() : CHECK_CORES;
  (void)unused;
  calls[core] = calls[core] + 1u;
  if (hwprof_is_master()) masters[core] = 1;
}

static void check(void) {
  uint32_t core;
  check_on_every_core(answer);
  check_say("caller", check_core());
  for (core = 0; core <= CHECK_CORES; core++) {
    check_say("calls", calls[core]);
    check_say("masters", masters[core]);
  }
}
