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
    if (HWPROF_UNLIKELY(HWPROF_PULP_EVENT(6) != before)) {
      for (i = 1; i + 1u <= HWPROF_COUNTERS; i++) hwprof_counter_unavailable(i, one_counter_code);
      events = first;
    }
  }
  if (events) hwprof_pulp_count(events);
}

/* A store to L2 takes about 16 cycles, and the DMA moves 8 bytes in one. Only the master runs here, so
 * the lock and the events of pi_cl_dma_cmd would be more code to fetch for nothing. */
HWPROF_INLINE void hwprof_pulp_transfer(uint32_t to, uint32_t from, uint32_t bytes) {
  int transfer = plp_dma_counter_alloc();
  uint32_t command =
      plp_dma_getCmd(PLP_DMA_LOC2EXT, 0, PLP_DMA_1D, PLP_DMA_NO_TRIG_EVT, PLP_DMA_NO_TRIG_IRQ, PLP_DMA_PRIV);
  HWPROF_FENCE();
  plp_dma_cmd_push(command | bytes << MCHAN_CMD_CMD_LEN_BIT, from, to);
  while (plp_dma_status() & (uint32_t)(1 << transfer)) continue;
  plp_dma_counter_free(transfer);
  HWPROF_FENCE();
}

HWPROF_INLINE void hwprof_pulp_copy(void *to, const void *from, uint32_t bytes) {
  uint32_t done = 0;
#if HWPROF_FAST_BYTES > 0x8000 /* a command keeps 16 bits of a size */
  for (; bytes - done > 0x8000u; done += 0x8000u)
    hwprof_pulp_transfer((uint32_t)(uintptr_t)to + done, (uint32_t)(uintptr_t)from + done, 0x8000u);
#endif
  hwprof_pulp_transfer((uint32_t)(uintptr_t)to + done, (uint32_t)(uintptr_t)from + done, bytes - done);
}

static HWPROF_BULK uint32_t hwprof_pulp_timer_config;

HWPROF_INLINE void hwprof_pulp_pause(void) {
  hwprof_pulp_timer_config = HWPROF_PULP_CONFIG_LOW;
  HWPROF_PULP_CONFIG_LOW = hwprof_pulp_timer_config & ~1u;
}

/* The timer runs again only if it ran before. */
HWPROF_INLINE void hwprof_pulp_resume(void) { HWPROF_PULP_CONFIG_LOW = hwprof_pulp_timer_config; }
