/* Sampling in SysTick's interrupt. A timer that the application runs keeps its own period. */

/* The reload value is changed only this many cycles or more before it is used. */
#define HWPROF_SYST_MARGIN 64u

/* `frame` is what the core stacked on taking the interrupt, or 0 if that is not known. */
static __attribute__((used)) void hwprof_cortexm_tick(const uint32_t *frame) {
  hwprof_cortexm_state *state = &hwprof_cortexm;
  uint32_t next, mask;
  if (!frame || state->source != HWPROF_CORTEXM_COUNTED) return;
  next = hwprof_sample(frame[6]);
  mask = hwprof_cortexm_mask();
  /* `period` is always that which the timer will load next. */
  if (state->ours && state->period == HWPROF_SYST_RVR + 1u && HWPROF_SYST_CVR > HWPROF_SYST_MARGIN &&
      !(HWPROF_ICSR & HWPROF_PENDSTSET)) {
    HWPROF_SYST_RVR = next - 1u;
    state->period = next;
  }
  hwprof_cortexm_unmask(mask);
}

/* For a handler that has pushed `pushed` bytes: set r0 to that frame, going by lr, and spoil r1. Only in a
 * handler that the core itself called does lr start with 0xff, and its bit 2 then names the stack. */
#define HWPROF_FIND_FRAME(pushed) \
  "   movs r0, #0\n"              \
  "   mov r1, lr\n"               \
  "   lsrs r1, r1, #24\n"         \
  "   cmp r1, #255\n"             \
  "   bne 9f\n"                   \
  "   mrs r0, psp\n"              \
  "   mov r1, lr\n"               \
  "   lsls r1, r1, #29\n"         \
  "   bmi 9f\n"                   \
  "   add r0, sp, #" #pushed "\n" \
  "9:\n"

