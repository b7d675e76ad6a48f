/* The application's vector table does not count SysTick's periods. So during a run another stands in,
 * which does, and which passes every exception on to the application's own handler. */

/* It jumps, and leaves the registers as they were, since an operating system's handlers depend on them. */
static HWPROF_BARE void hwprof_cortexm_forward(void) {
  __asm__ __volatile__(
      ".syntax unified\n"
      "   push {r0, r1, r2, r3}\n"
      "   ldr r0, 3f\n"
      "   mrs r1, ipsr\n"
      "   cmp r1, #15\n"
      "   beq 1f\n"
      "   ldr r0, [r0, %1]\n" /* any other exception: its entry in the application's table */
      "   lsls r1, r1, #2\n"
      "   ldr r0, [r0, r1]\n"
      "   b 2f\n"
      "1: ldr r1, [r0, %2]\n" /* SysTick: end += period */
      "   ldr r2, [r0, %3]\n"
      "   adds r1, r1, r2\n"
      "   str r1, [r0, %2]\n"
#if HWPROF_CORTEXM_SAMPLES
      "   push {r0, lr}\n" HWPROF_FIND_FRAME(24)
      "   bl %c5\n"
      "   pop {r0, r1}\n"
      "   mov lr, r1\n"
#endif
      "   ldr r0, [r0, %4]\n"
      "2: str r0, [sp, #12]\n"
      "   pop {r0, r1, r2, pc}\n"
      "   .p2align 2\n"
      "3: .word %c0"
      :
      : "i"(&hwprof_cortexm), "i"(offsetof(hwprof_cortexm_state, vectors)),
        "i"(offsetof(hwprof_cortexm_state, end)), "i"(offsetof(hwprof_cortexm_state, period)),
        "i"(offsetof(hwprof_cortexm_state, handler))
#if HWPROF_CORTEXM_SAMPLES
        , "i"(hwprof_cortexm_tick)
#endif
  );
}

static void hwprof_cortexm_ignore(void) {}

#define HWPROF_FOUR(entry) entry, entry, entry, entry
#define HWPROF_SIXTEEN(entry) HWPROF_FOUR(entry), HWPROF_FOUR(entry), HWPROF_FOUR(entry), HWPROF_FOUR(entry)
#define HWPROF_FORWARDS HWPROF_SIXTEEN(hwprof_cortexm_forward)

/* The core's 16 exceptions, then its interrupts: 32, which is the most that Armv6-M has, or else 96. */
static void (*const hwprof_cortexm_vectors[])(void) __attribute__((aligned(__ARM_ARCH == 6 ? 256 : 512))) = {
    HWPROF_FORWARDS, HWPROF_FORWARDS, HWPROF_FORWARDS,
#if __ARM_ARCH != 6
    HWPROF_FORWARDS, HWPROF_FORWARDS, HWPROF_FORWARDS, HWPROF_FORWARDS,
#endif
};

HWPROF_INLINE int hwprof_cortexm_in_place(void) { return HWPROF_VTOR == (uintptr_t)hwprof_cortexm_vectors; }

HWPROF_INLINE void hwprof_cortexm_set_vectors(uintptr_t table) {
  HWPROF_VTOR = table;
  __asm__ __volatile__("dsb\n\tisb" : : : "memory");
}

static int hwprof_cortexm_take_interrupt(hwprof_cortexm_state *state) {
  uint32_t mask;
  if (__ARM_ARCH != 6 && (HWPROF_ICTR & 15u) > 2u) return 0; /* the number of interrupts in 32s, less one */
  mask = hwprof_cortexm_mask();
  if (!state->handler) { /* otherwise the last run never ended, and the table is there already */
    state->vectors = HWPROF_VTOR;
    hwprof_cortexm_set_vectors((uintptr_t)hwprof_cortexm_vectors);
    if (!hwprof_cortexm_in_place()) /* Cortex-M0 has no VTOR, and others may have only some of its bits */
      hwprof_cortexm_set_vectors(state->vectors);
    else if (HWPROF_SYST_CSR & HWPROF_SYST_TICKINT)
      state->handler = HWPROF_REGISTER(state->vectors + 4u * 15u);
    else
      state->handler = (uintptr_t)hwprof_cortexm_ignore;
  }
  if (state->handler) {
    HWPROF_SYST_CSR = HWPROF_SYST_RUNNING;
    hwprof_cortexm_switch(state, HWPROF_CORTEXM_COUNTED);
  }
  hwprof_cortexm_unmask(mask);
  return state->handler != 0;
}

HWPROF_INLINE int hwprof_cortexm_kept_interrupt(const hwprof_cortexm_state *state) {
  return !state->handler || hwprof_cortexm_in_place();
}

/* A table that another has replaced since may still be called through that one, so it stays. */
HWPROF_INLINE void hwprof_cortexm_return_interrupt(hwprof_cortexm_state *state) {
  const uint32_t mask = hwprof_cortexm_mask();
  if (state->handler && hwprof_cortexm_in_place()) {
    /* An application that has started the timer for itself has also chosen whether it interrupts. */
    const int adopted = state->ours && hwprof_cortexm_changed(state);
    if (adopted) state->ours = 0;
    hwprof_cortexm_switch(state, HWPROF_CORTEXM_IDLE);
    if (state->handler == (uintptr_t)hwprof_cortexm_ignore && !adopted) {
      HWPROF_SYST_CSR = state->setting &= ~HWPROF_SYST_TICKINT;
      HWPROF_ICSR = HWPROF_PENDSTCLR;
    }
    hwprof_cortexm_set_vectors(state->vectors);
    state->handler = 0;
  }
  hwprof_cortexm_unmask(mask);
}

