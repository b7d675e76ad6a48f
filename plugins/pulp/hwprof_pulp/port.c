#ifdef NUM_CORES
#define HWPROF_PULP_WORKERS NUM_CORES
#else
#define HWPROF_PULP_WORKERS pi_cl_cluster_nb_cores()
#endif

/* PCER selects events. PCMR = 1 counts and wraps. Neither is read back: GVSoC mishandles that. */
HWPROF_INLINE void hwprof_pulp_count(uint32_t events) {
  __asm__ __volatile__("csrw 0xcc0, %0\n\tcsrwi 0xcc1, 1" : : "r"(events));
}

/* Silicon has one counter, which every event's address reads. There, "stores" moves while only
 * instructions are selected, and just the first of the selected events can be counted. */
HWPROF_INLINE void hwprof_pulp_start(uint32_t events, uint32_t first, uint32_t one_counter_code) {
  uint32_t before, i;
  if (hwprof_is_master()) HWPROF_PULP_START_HIGH = 1;
  if (events != first) {
    hwprof_pulp_count(1u << 1);
    before = HWPROF_PULP_EVENT(6);
    __asm__ __volatile__("nop\n\tnop\n\tnop\n\tnop");
    if (HWPROF_PULP_EVENT(6) != before) {
      for (i = 1; i + 1u <= HWPROF_COUNTERS; i++) hwprof_counter_unavailable(i, one_counter_code);
      events = first;
    }
  }
  if (events) hwprof_pulp_count(events);
}

/* A store to L2 takes about 16 cycles, and the DMA moves 8 bytes in one. Only the master runs here, so
 * the lock and the events of pi_cl_dma_cmd would be more code to fetch for nothing. */
HWPROF_INLINE void hwprof_pulp_copy(void *to, const void *from, uint32_t bytes) {
  const uint32_t most = 0x8000u; /* a command keeps 16 bits of a size */
  uint32_t done = 0;
  HWPROF_FENCE();
  do {
    uint32_t part = bytes - done < most ? bytes - done : most;
    int transfer = plp_dma_counter_alloc();
    plp_dma_cmd_push(plp_dma_getCmd(PLP_DMA_LOC2EXT, part, PLP_DMA_1D, PLP_DMA_NO_TRIG_EVT, PLP_DMA_NO_TRIG_IRQ,
                                    PLP_DMA_PRIV),
                     (uint32_t)(uintptr_t)from + done, (uint32_t)(uintptr_t)to + done);
    while (plp_dma_status() >> transfer & 1u) {}
    plp_dma_counter_free(transfer);
    done += part;
  } while (done < bytes);
  HWPROF_FENCE();
}

static HWPROF_BULK uint32_t hwprof_pulp_timer_config;

HWPROF_INLINE void hwprof_pulp_pause(void) {
  hwprof_pulp_timer_config = HWPROF_PULP_CONFIG_LOW;
  HWPROF_PULP_CONFIG_LOW = hwprof_pulp_timer_config & ~1u;
}

/* The timer runs again only if it ran before. */
HWPROF_INLINE void hwprof_pulp_resume(void) { HWPROF_PULP_CONFIG_LOW = hwprof_pulp_timer_config; }
