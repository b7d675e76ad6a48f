/* SysTick counts down through 24 bits at most. It is extended by counting its periods in its interrupt.
 * Where that cannot be had, each reading adds the time since the one before. */

/* Without the interrupt, a timer of our own is wound up again once it falls below this. It then reaches
 * zero, and sets COUNTFLAG, only when two readings are too far apart. */
#define HWPROF_SYST_LOW 0xf00000u
/* With a shorter period, the interrupts would take a noticeable part of the time. */
#define HWPROF_SYST_SHORTEST 999u

/* The reload value with which the probes start the timer. */
#ifdef HWPROF_SAMPLE
#define HWPROF_SYST_FIRST (HWPROF_SAMPLE - 1u)
#else
#define HWPROF_SYST_FIRST HWPROF_SYST_TOP
#endif

/* GCC would add a stack protector's code even to a naked function. */
#if defined(__clang__) || __GNUC__ >= 11
#define HWPROF_BARE __attribute__((naked, no_instrument_function, no_stack_protector))
#else
#define HWPROF_BARE __attribute__((naked, no_instrument_function, optimize("no-stack-protector")))
#endif

HWPROF_CALL uint32_t hwprof_cortexm_systick(void) {
  hwprof_cortexm_state *state = &hwprof_cortexm;
  uint32_t mask = hwprof_cortexm_mask(), left = HWPROF_SYST_CVR, now = state->end;
  if (state->source == HWPROF_CORTEXM_COUNTED) {
    if (HWPROF_ICSR & HWPROF_PENDSTSET) { /* a period has ended, and is not counted yet */
      left = HWPROF_SYST_CVR;
      now += state->period;
    }
    now -= left ? left : state->period; /* a period ends on reaching zero */
  } else {
    state->end = now += state->last - left + (left > state->last ? state->period : 0u);
    if (state->source == HWPROF_CORTEXM_POLLED) {
      if (HWPROF_SYST_CSR & HWPROF_SYST_COUNTFLAG) state->problem = HWPROF_CORTEXM_RAN_OUT;
      if (left && left < HWPROF_SYST_LOW && state->period == HWPROF_SYST_RVR + 1u) HWPROF_SYST_CVR = left = 0;
    }
    state->last = left;
  }
  hwprof_cortexm_unmask(mask);
  return now;
}

/* Change the way of reading, and let the clock carry on from where it is. Interrupts must be masked. */
static void hwprof_cortexm_switch(hwprof_cortexm_state *state, uint8_t source) {
  const uint32_t now = hwprof_cortexm_systick();
  state->source = source;
  state->period = HWPROF_SYST_RVR + 1u;
  state->setting = HWPROF_SYST_CSR & HWPROF_SYST_RUNNING;
  state->last = HWPROF_SYST_CVR;
  state->end = source == HWPROF_CORTEXM_COUNTED ? now + state->last : now;
}

/* Whether SysTick is no longer as the run found or set it. */
HWPROF_INLINE int hwprof_cortexm_changed(const hwprof_cortexm_state *state) {
  return HWPROF_SYST_RVR + 1u != state->period || (HWPROF_SYST_CSR & HWPROF_SYST_RUNNING) != state->setting;
}

HWPROF_INLINE int hwprof_cortexm_takes_interrupts(void) {
  uint32_t masked = hwprof_cortexm_mask(), priority = 0;
  hwprof_cortexm_unmask(masked);
#if __ARM_ARCH_ISA_THUMB == 2
  __asm__ __volatile__("mrs %0, basepri" : "=r"(priority));
#endif
  return !masked && !priority && !hwprof_cortexm_exception();
}

/* See to it that the interrupt counts periods, and return whether it does. */
static int hwprof_cortexm_take_interrupt(hwprof_cortexm_state *state);

/* Return 0, or why SysTick cannot serve. */
HWPROF_INLINE uint8_t hwprof_cortexm_start_systick(hwprof_cortexm_state *state) {
  uint32_t mask;
  if (state->ours && hwprof_cortexm_changed(state)) state->ours = 0;
  if (!(HWPROF_SYST_CSR & HWPROF_SYST_ENABLE) ||
      (HWPROF_CORTEXM_SAMPLES && state->ours && HWPROF_SYST_RVR == HWPROF_SYST_TOP)) {
    HWPROF_SYST_RVR = HWPROF_SYST_FIRST;
    HWPROF_SYST_CVR = 0;
    HWPROF_SYST_CSR = HWPROF_SYST_ENABLE | HWPROF_SYST_CLKSOURCE;
    state->ours = 1;
  }
  if (~HWPROF_SYST_CSR & (HWPROF_SYST_ENABLE | HWPROF_SYST_CLKSOURCE) || HWPROF_SYST_RVR < HWPROF_SYST_SHORTEST)
    return HWPROF_CORTEXM_NO_SYSTICK;
  if (hwprof_cortexm_takes_interrupts() && hwprof_cortexm_take_interrupt(state)) return 0;
  if (!state->ours) return HWPROF_CORTEXM_TAKEN;
  mask = hwprof_cortexm_mask();
  if (HWPROF_CORTEXM_SAMPLES) HWPROF_SYST_RVR = HWPROF_SYST_TOP;
  HWPROF_SYST_CVR = 0;
  hwprof_cortexm_switch(state, HWPROF_CORTEXM_POLLED);
  hwprof_cortexm_unmask(mask);
  return 0;
}

