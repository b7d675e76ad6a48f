HWPROF_INLINE void hwprof_gap9_count(uint32_t events) {
  pi_perf_conf(events | 1u << HWPROF_GAP9_CYCLES);
  pi_perf_start();
}

/* Where a core has one counter, every event reads it. There, "stores" moves while only instructions
 * are selected, and just the first of the selected events can be counted. */
HWPROF_INLINE void hwprof_gap9_start(uint32_t events, uint32_t first, uint32_t one_counter_code) {
  uint32_t before, i;
  if (events != first) {
    hwprof_gap9_count(1u << HWPROF_GAP9_INSTR);
    before = hwprof_gap9_read_ST();
    __asm__ __volatile__("nop\n\tnop\n\tnop\n\tnop");
    if (HWPROF_UNLIKELY(hwprof_gap9_read_ST() != before)) {
      for (i = 1; i + 1u <= HWPROF_COUNTERS; i++) hwprof_counter_unavailable(i, one_counter_code);
      events = first;
    }
  }
  hwprof_gap9_count(events);
}

/* Only the task's own workers have stacks. A fork of 0 cores takes the team as it is, and leaves it so. */
HWPROF_INLINE void hwprof_gap9_fork(void (*function)(void *)) {
  if (pi_cl_team_nb_cores() > 0) pi_cl_team_fork(0, function, 0);
}

/* From 64 KiB up, the SDK finishes a transfer in an interrupt handler. */
#define HWPROF_GAP9_CHUNK 0x8000u

HWPROF_INLINE void hwprof_gap9_transfer(uint32_t to, uint32_t from, uint32_t bytes);

HWPROF_INLINE void hwprof_gap9_copy(void *to, const void *from, uint32_t bytes) {
  uint32_t done = 0;
  HWPROF_FENCE();
#if HWPROF_FAST_BYTES > HWPROF_GAP9_CHUNK
  for (; bytes - done > HWPROF_GAP9_CHUNK; done += HWPROF_GAP9_CHUNK)
    hwprof_gap9_transfer((uint32_t)(uintptr_t)to + done, (uint32_t)(uintptr_t)from + done, HWPROF_GAP9_CHUNK);
#endif
  hwprof_gap9_transfer((uint32_t)(uintptr_t)to + done, (uint32_t)(uintptr_t)from + done, bytes - done);
  HWPROF_FENCE();
}
