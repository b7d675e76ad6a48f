/* The application's own vector table or handler has SysTick's periods counted. */

HWPROF_INLINE void hwprof_cortexm_count_period(void) {
  hwprof_cortexm_state *state = &hwprof_cortexm;
  if (state->source == HWPROF_CORTEXM_COUNTED) state->end = state->end + state->period;
  state->called = 1;
}

#if HWPROF_CORTEXM_SAMPLES
static __attribute__((used)) void hwprof_cortexm_handle(const uint32_t *frame) {
  hwprof_cortexm_count_period();
  hwprof_cortexm_tick(frame);
}

HWPROF_BARE void HWPROF_CORTEXM_HANDLER(void) {
  __asm__ __volatile__(
      ".syntax unified\n"
      "   push {r0, lr}\n" HWPROF_FIND_FRAME(8)
      "   bl %c0\n"
      "   pop {r0, pc}"
      :
      : "i"(hwprof_cortexm_handle));
}
#else
void HWPROF_CORTEXM_HANDLER(void) { hwprof_cortexm_count_period(); }
#endif

/* Wait for the timer to wrap twice at most, and return whether the handler has ever run. */
HWPROF_INLINE int hwprof_cortexm_handler_runs(const hwprof_cortexm_state *state) {
  uint32_t wraps = 0, before = HWPROF_SYST_CVR;
  while (wraps < 2u && !state->called) {
    const uint32_t left = HWPROF_SYST_CVR;
    wraps += before && left > before;
    if (left) before = left;
  }
  return state->called;
}

static int hwprof_cortexm_take_interrupt(hwprof_cortexm_state *state) {
  uint32_t mask;
  /* Any other function in the table is probably a default one, which never returns. An absent VTOR reads 0. */
  if (HWPROF_REGISTER(HWPROF_VTOR + 4u * 15u) == (uintptr_t)HWPROF_CORTEXM_HANDLER)
    HWPROF_SYST_CSR = HWPROF_SYST_RUNNING;
  else if (!(HWPROF_SYST_CSR & HWPROF_SYST_TICKINT) || !hwprof_cortexm_handler_runs(state))
    return 0;
  mask = hwprof_cortexm_mask();
  hwprof_cortexm_switch(state, HWPROF_CORTEXM_COUNTED);
  hwprof_cortexm_unmask(mask);
  return 1;
}

#define hwprof_cortexm_kept_interrupt(state) 1
#define hwprof_cortexm_return_interrupt(state) ((void)0)

