/* Timing the probes, once, in the emptied front. */
#if HWPROF_MANUAL
#define HWPROF_TIMED_PROBE() hwprof_by_hand(HWPROF_NETWORK_ENDS + 1u, 0)
#else
#define HWPROF_TIMED_PROBE() hwprof_mark(0)
#endif

#define HWPROF_AMONG_KERNELS (!HWPROF_MANUAL && HWPROF_MARKED && (HWPROF_EVICTS || HWPROF_LANES))
#if HWPROF_AMONG_KERNELS
#define HWPROF_ROUNDS 8u

/* The mean cost of a call that follows a kernel. The first round only warms the outer cache. */
static HWPROF_CALL hwprof_word hwprof_after_kernel(uint32_t mark) {
  hwprof_word with = 0, without = 0;
  uint32_t round;
  for (round = 0; round <= HWPROF_ROUNDS; round++) {
    hwprof_word before, between, after;
    if (!mark) hwprof_front.cursor = hwprof_front.words;
#if HWPROF_LANES
    else hwprof_front.lanes[hwprof_core()].used = 0;
#endif
    hwprof_evict();
    before = hwprof_now();
    between = hwprof_now();
    hwprof_mark(mark);
    after = hwprof_now();
    if (!round) continue;
    without += (between - before) & HWPROF_CLOCK_MASK;
    with += (after - between) & HWPROF_CLOCK_MASK;
  }
  return with > without ? (with - without + HWPROF_ROUNDS / 2u) / HWPROF_ROUNDS : 0u;
}

#if HWPROF_LANES
/* The cores fetch their probe side by side, and get in each other's way. */
static void hwprof_time_core(void *unused) {
  const uint32_t core = hwprof_core();
  const hwprof_word cost = core < HWPROF_LANES ? hwprof_after_kernel(~0u) : 0u;
  (void)unused;
  if (!core || hwprof_is_master()) hwprof_state.facts[HWPROF_CORE_COST] = cost;
}
#endif
#endif

/* Time probes back to back. The first round only warms the cache. */
static HWPROF_CALL void hwprof_measure_probes(void) {
  hwprof_word *words = hwprof_front.words, probe = HWPROF_CLOCK_MASK;
  uint32_t round;
#if HWPROF_MANUAL
  hwprof_state.running = 1;
  hwprof_state.implicit = 0;
#endif
  for (round = 0; round < 4u; round++) {
    hwprof_word cost;
    hwprof_front.cursor = words;
    HWPROF_TIMED_PROBE();
    HWPROF_TIMED_PROBE();
    cost = (words[HWPROF_EVENT_WORDS + 1u] - words[1]) & HWPROF_CLOCK_MASK;
    if (cost < probe) probe = cost;
#if HWPROF_FIXED_LOOPS
    {
      hwprof_word *at = words;
      do {
        HWPROF_OPAQUE(at);
        at[0] = hwprof_now(), at[1] = hwprof_now(), at[2] = hwprof_now();
      } while ((at += 3) != words + 9);
      hwprof_state.facts[HWPROF_FIXED_TILE_COST] = (words[6] - words[3]) & HWPROF_CLOCK_MASK;
    }
#endif
#if HWPROF_TILES && HWPROF_MARKED
    hwprof_front.cursor = words;
    {
      hwprof_word before = hwprof_now(), fetched = hwprof_now(), computed = hwprof_now();
      hwprof_tile(0, before, fetched, computed);
      hwprof_state.facts[HWPROF_TILE_COST] = (hwprof_now() - before) & HWPROF_CLOCK_MASK;
    }
#endif
  }
#if !HWPROF_MANUAL && HWPROF_MASTER_WORDS >= 5u * HWPROF_EVENT_WORDS + HWPROF_RECORD_WORDS
  /* Most generated code runs once in an inference, so its calls must be fetched. So must these. */
  hwprof_front.cursor = words;
  hwprof_mark(0), hwprof_mark(0), hwprof_mark(0), hwprof_mark(0), hwprof_mark(0);
  hwprof_state.facts[HWPROF_COLD_COST] = ((words[4u * HWPROF_EVENT_WORDS + 1u] - words[1]) & HWPROF_CLOCK_MASK) / 4u;
#endif
#if HWPROF_FIXED
  HWPROF_STAMP(hwprof_front.words[0]);
  HWPROF_STAMP(hwprof_front.words[1]);
  HWPROF_STAMP(hwprof_front.words[2]);
  HWPROF_STAMP(hwprof_front.words[3]);
  HWPROF_STAMP(hwprof_front.words[4]);
  hwprof_state.facts[HWPROF_FIXED_COST] = ((words[4] - words[0]) & HWPROF_CLOCK_MASK) / 4u;
#endif
#if HWPROF_AMONG_KERNELS && HWPROF_EVICTS
  {
    const hwprof_word evicted = hwprof_after_kernel(0);
    if (evicted > probe) {
      hwprof_state.facts[HWPROF_COLD_COST] += evicted - probe;
      probe = evicted;
    }
  }
#endif
#if HWPROF_AMONG_KERNELS && HWPROF_LANES
  hwprof_everywhere(hwprof_time_core);
  hwprof_empty(&hwprof_front);
#endif
  hwprof_state.running = 0;
  hwprof_state.facts[HWPROF_PROBE_COST] = probe;
}

/* The application's timer must be paused. */
HWPROF_INLINE void hwprof_measure_once(void) {
  if (hwprof_state.run) return;
  if (HWPROF_CLOCK_PAUSES) hwprof_resume();
  hwprof_measure_probes();
  if (HWPROF_CLOCK_PAUSES) hwprof_pause();
}
