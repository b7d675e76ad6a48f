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

/* A store to L2 takes about 16 cycles, and the DMA moves 8 bytes in one. */
HWPROF_INLINE void hwprof_pulp_copy(void *to, const void *from, uint32_t bytes) {
  uint32_t done, part;
  for (done = 0; done < bytes; done += part) {
    pi_cl_dma_cmd_t command;
    part = bytes - done < 0x8000u ? bytes - done : 0x8000u; /* the SDK keeps 16 bits of a size */
    pi_cl_dma_cmd((uint32_t)(uintptr_t)to + done, (uint32_t)(uintptr_t)from + done, part, PI_CL_DMA_DIR_LOC2EXT,
                  &command);
    pi_cl_dma_cmd_wait(&command);
  }
  HWPROF_FENCE();
}

static HWPROF_BULK uint32_t hwprof_pulp_timer_config;

HWPROF_INLINE void hwprof_pulp_pause(void) {
  hwprof_pulp_timer_config = HWPROF_PULP_CONFIG_LOW;
  HWPROF_PULP_CONFIG_LOW = hwprof_pulp_timer_config & ~1u;
}

/* The timer runs again only if it ran before. */
HWPROF_INLINE void hwprof_pulp_resume(void) { HWPROF_PULP_CONFIG_LOW = hwprof_pulp_timer_config; }
