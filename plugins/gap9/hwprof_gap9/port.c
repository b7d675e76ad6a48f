#ifdef NUM_CORES
#define HWPROF_GAP9_WORKERS NUM_CORES
#else
#define HWPROF_GAP9_WORKERS pi_cl_cluster_nb_cores()
#endif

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
    before = (uint32_t)pi_perf_read(HWPROF_GAP9_ST);
    __asm__ __volatile__("nop\n\tnop\n\tnop\n\tnop");
    if ((uint32_t)pi_perf_read(HWPROF_GAP9_ST) != before) {
      for (i = 1; i + 1u <= HWPROF_COUNTERS; i++) hwprof_counter_unavailable(i, one_counter_code);
      events = first;
    }
  }
  hwprof_gap9_count(events);
}
