/* Some cores start with their counters stopped. Bit 0 stops mcycle, and bit 2 minstret. */
static inline void hwprof_riscv_start(void) { __asm__ __volatile__("csrci mcountinhibit, 5"); }

static inline uint32_t hwprof_riscv_cycles(void) {
  uint32_t count;
  __asm__ __volatile__("csrr %0, mcycle" : "=r"(count));
  return count;
}

static inline uint32_t hwprof_riscv_instructions(void) {
  uint32_t count;
  __asm__ __volatile__("csrr %0, minstret" : "=r"(count));
  return count;
}
