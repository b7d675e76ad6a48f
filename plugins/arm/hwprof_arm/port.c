hwprof_cortexm_state hwprof_cortexm;

/* Reading the system's registers from an unprivileged thread is a bus fault. */
HWPROF_INLINE int hwprof_cortexm_is_privileged(void) {
  uint32_t control;
  __asm__ __volatile__("mrs %0, control" : "=r"(control));
  return !(control & 1u) || hwprof_cortexm_exception();
}

/* The counter is optional, and a secure world can freeze it, so it has to be seen to move. */
HWPROF_INLINE int hwprof_cortexm_start_cycles(void) {
  uint32_t before;
  HWPROF_DEMCR = HWPROF_DEMCR | 1u << 24;    /* TRCENA */
  HWPROF_DWT_LAR = 0xc5acce55u;              /* Cortex-M7 starts with the unit locked */
  if (HWPROF_DWT_CTRL & 1u << 25) return 0;  /* NOCYCCNT */
  HWPROF_DWT_CTRL = HWPROF_DWT_CTRL | 1u;    /* CYCCNTENA */
  before = HWPROF_DWT_CYCCNT;
  __asm__ __volatile__("dsb\n\tisb" : : : "memory");
  return HWPROF_DWT_CYCCNT != before;
}

static void hwprof_cortexm_start(void) {
  hwprof_cortexm_state *state = &hwprof_cortexm;
  uint8_t problem = 0;
  state->events = 0;
  if (!hwprof_cortexm_is_privileged()) {
    problem = HWPROF_CORTEXM_UNPRIVILEGED;
  } else if (HWPROF_CORTEXM_DWT && hwprof_cortexm_start_cycles()) {
    state->source = HWPROF_CORTEXM_CYCLES;
    state->events = !(HWPROF_DWT_CTRL & 1u << 24); /* NOPRFCNT */
#if HWPROF_CORTEXM_SAMPLES /* SysTick counts the same cycles. If its interrupt cannot be had, the times still can */
    if (hwprof_cortexm_start_systick(state) || state->source != HWPROF_CORTEXM_COUNTED)
      state->source = HWPROF_CORTEXM_CYCLES;
#endif
  } else {
#if HWPROF_CORTEXM_SYSTICK
    problem = hwprof_cortexm_start_systick(state);
#else
    problem = HWPROF_CORTEXM_NO_CYCLES;
#endif
  }
  state->problem = problem;
  if (problem) state->source = HWPROF_CORTEXM_STILL;
}

/* Return 0, or why the run has no valid times. */
HWPROF_INLINE uint32_t hwprof_cortexm_check(void) {
  hwprof_cortexm_state *state = &hwprof_cortexm;
  int changed = state->source == HWPROF_CORTEXM_CYCLES && !(HWPROF_DWT_CTRL & 1u && HWPROF_DEMCR & 1u << 24);
#if HWPROF_CORTEXM_SYSTICK
  if (state->source >= HWPROF_CORTEXM_COUNTED)
    changed = hwprof_cortexm_changed(state) || !hwprof_cortexm_kept_interrupt(state);
#endif
  if (changed) state->problem = HWPROF_CORTEXM_REPROGRAMMED;
  return state->problem;
}

HWPROF_INLINE void hwprof_cortexm_stop(void) {
#if HWPROF_CORTEXM_SYSTICK
  hwprof_cortexm_return_interrupt(&hwprof_cortexm);
#endif
}

/* Setting a bit that is set already does not clear its counter. */
HWPROF_INLINE void hwprof_cortexm_count(uint32_t index, uint32_t enable_bit) {
  if (hwprof_cortexm.events) HWPROF_DWT_CTRL = HWPROF_DWT_CTRL | 1u << enable_bit;
  hwprof_counter_unavailable(index, hwprof_cortexm.events ? 0 : HWPROF_CORTEXM_NO_EVENTS);
}
