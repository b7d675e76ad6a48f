/* Trace mode: every event is kept. Probes fill the front buffers; the master copies a full one to the
 * store, and prints when the run ends or the store is full too. */
HWPROF_FAST hwprof_buffers hwprof_front;

#if HWPROF_STORE_WORDS
/* Blocks of the front, one after another. */
static HWPROF_BULK hwprof_word hwprof_store[HWPROF_STORE_WORDS];
#endif

#define HWPROF_BYTES(words) ((words) * (uint32_t)sizeof(hwprof_word))
#define HWPROF_PAST(start, bytes) ((hwprof_word *)(void *)((char *)(start) + (bytes)))
#define HWPROF_TOP_BIT(word) ((word) >> (sizeof(hwprof_word) * 8u - 1u))

HWPROF_INLINE void hwprof_stamp(uint32_t mark, hwprof_word *event) {
  hwprof_word now = hwprof_now();
  event[0] = mark; /* while the clock's value is on its way */
  event[1] = now;
  hwprof_read_counters(event + 2);
}

/* Kernels push the probes out of the instruction cache, so a probe costs mostly its length. The master
 * and the cores therefore share this one function. */
HWPROF_PROBE void hwprof_mark(uint32_t mark) {
  hwprof_buffers *front = &hwprof_front;
  hwprof_word *event, *end = 0;
#if HWPROF_LANES
  hwprof_lane *lane = front->lanes;
  HWPROF_OPAQUE(lane); /* the one address that is worked out */
  front = (hwprof_buffers *)(void *)((char *)lane - offsetof(hwprof_buffers, lanes));
  if (mark >> 31) {
    uint32_t core = hwprof_core();
    hwprof_word used;
#if HWPROF_MANUAL && !HWPROF_STARTS_ZEROED
    if (HWPROF_UNLIKELY(!hwprof_state.cleared)) {
      hwprof_state.facts[HWPROF_OUTSIDE_RUNS]++;
      return;
    }
#endif
    if (HWPROF_UNLIKELY(core >= HWPROF_LANES)) {
      lane->dropped++;
      return;
    }
    lane += core;
    used = lane->used;
    if (HWPROF_UNLIKELY(used + HWPROF_BYTES(HWPROF_EVENT_WORDS) > HWPROF_BYTES(HWPROF_LANE_FULL))) {
      front->limit = 0;
      if (HWPROF_UNLIKELY(used > HWPROF_BYTES(HWPROF_LANE_WORDS - HWPROF_EVENT_WORDS))) {
        lane->dropped++;
        return;
      }
    }
    lane->used = used + HWPROF_BYTES(HWPROF_EVENT_WORDS);
    event = HWPROF_PAST(lane->words, used);
  } else
#endif
  {
    if (HWPROF_UNLIKELY(!hwprof_is_master())) return;
    event = front->cursor;
    front->cursor = end = event + HWPROF_EVENT_WORDS;
  }
  hwprof_stamp(mark, event);
  if (HWPROF_FULL(front, end)) hwprof_make_room();
}

HWPROF_INLINE void hwprof_rewind(hwprof_buffers *front, hwprof_word *words) {
  front->cursor = words;
#if HWPROF_LANES
  HWPROF_OPAQUE(words);
  front->limit = HWPROF_LIMIT(words);
#endif
}

HWPROF_INLINE void hwprof_announce(uint32_t implicit) { hwprof_state.facts[HWPROF_UNASKED] = implicit; }

HWPROF_INLINE void hwprof_start(void) {
  hwprof_rewind(&hwprof_front, hwprof_front.words);
  hwprof_mark(HWPROF_NETWORK_BEGINS);
}

HWPROF_INLINE void hwprof_stop_run(void) { hwprof_mark(HWPROF_NETWORK_ENDS); }

/* Whether a core has recorded anything since the last run. */
HWPROF_INLINE int hwprof_holds_strays(void) {
#if HWPROF_LANES
  uint32_t core;
  for (core = 0; (HWPROF_STARTS_ZEROED || hwprof_state.cleared) && core < HWPROF_LANES; core++)
    if (hwprof_front.lanes[core].used) return 1;
#endif
  return 0;
}

HWPROF_INLINE void hwprof_empty(hwprof_buffers *front) {
#if HWPROF_LANES
  hwprof_lane *lane = front->lanes;
  do lane->used = lane->dropped = 0;
  while (++lane != hwprof_front.lanes + HWPROF_LANES);
  hwprof_rewind(front, hwprof_front.words);
#else
  hwprof_rewind(front, front->words);
#endif
}

HWPROF_INLINE void hwprof_clear(void) {
  hwprof_front.stored = 0;
  hwprof_empty(&hwprof_front);
}

/* Start a line of one lane: 0 is the master's, and each core's follows. */
static HWPROF_RARE void hwprof_open_lane(hwprof_line *line, char kind, uint32_t lane) {
  uint32_t number = hwprof_state.line;
  hwprof_open(line, kind);
  hwprof_put(line, lane);
  hwprof_put(line, number - hwprof_state.latest[lane]);
  hwprof_put(line, lane ? 0u : hwprof_state.epoch);
  hwprof_state.latest[lane] = number;
}

static HWPROF_RARE void hwprof_print_records(hwprof_line *line, uint32_t lane, const hwprof_word *record,
                                             const hwprof_word *end) {
  /* Each line starts from absolute values, so that it can be read without the others. */
  hwprof_word previous[HWPROF_RECORD_WORDS], line_of = 0, time = hwprof_state.printed_time;
  uint32_t i, words;
  for (i = 0; i < HWPROF_RECORD_WORDS; i++) previous[i] = 0;
  hwprof_close(line);
  for (; record < end; record += words) {
    hwprof_word mark = HWPROF_LANES && lane ? (uint32_t)~record[0] : record[0];
    hwprof_word tile = HWPROF_TILES && HWPROF_TOP_BIT(mark) ? mark : 0u;
    hwprof_word before = time;
    words = tile ? 4u : HWPROF_EVENT_WORDS;
    for (i = 1; !lane && i < (tile ? 4u : 2u); time = record[i++])
      hwprof_state.epoch += record[i] < time || mark == HWPROF_PRINTED;
    if (!line->length || line->length >= HWPROF_LINE_FULL || tile != line_of) {
      hwprof_open_lane(line, tile ? 'T' : 'E', lane);
      for (i = 0; i < HWPROF_RECORD_WORDS; i++) previous[i] = 0;
      line_of = tile;
      if (tile) {
        hwprof_put(line, ~tile);
        hwprof_put(line, before);
      }
    }
    if (!tile) hwprof_put(line, mark);
    for (i = 1; i < words; i++) {
      /* Tiles resemble each other, so a part's length is given as its signed change. */
      hwprof_word value = tile ? record[i] - (i > 1u ? record[i - 1u] : before) : record[i];
      hwprof_word change = value - previous[i];
      previous[i] = value;
      hwprof_put(line, tile ? (change << 1) ^ (0u - HWPROF_TOP_BIT(change)) : change);
    }
  }
  hwprof_state.printed_time = time;
}

static HWPROF_RARE void hwprof_print_block(hwprof_line *line, hwprof_word *block) {
  hwprof_lane *lanes = (hwprof_lane *)(void *)(block + 1);
  uint32_t core;
  hwprof_print_records(line, 0, (hwprof_word *)(void *)(lanes + HWPROF_LANES), HWPROF_PAST(block, *block));
  for (core = 0; core != HWPROF_LANES; core++) {
    hwprof_print_records(line, 1u + core, lanes[core].words, HWPROF_PAST(lanes[core].words, lanes[core].used));
    if (lanes[core].dropped) {
      hwprof_open_lane(line, 'D', 1u + core);
      hwprof_put(line, lanes[core].dropped);
    }
  }
}

/* Write the size of the front's block into it, and return the block. */
HWPROF_INLINE hwprof_word *hwprof_seal(hwprof_buffers *front) {
  hwprof_word *block = HWPROF_PAST(front, offsetof(hwprof_buffers, size));
  front->size = (hwprof_word)((char *)front->cursor - (char *)block);
  return block;
}

/* Print and empty every buffer. The application's timer must be paused. */
static HWPROF_RARE void hwprof_print_all(hwprof_line *line) {
  hwprof_state.inferences = 1;
  hwprof_introduce(line);
#if HWPROF_STORE_WORDS
  {
    hwprof_word *block, *end = HWPROF_PAST(hwprof_store, hwprof_front.stored);
    /* A size of 0, from a port whose copy does nothing, must not hang the target. */
    for (block = hwprof_store; block < end && *block; block = HWPROF_PAST(block, *block))
      hwprof_print_block(line, block);
    hwprof_front.stored = 0;
  }
#endif
  hwprof_print_block(line, hwprof_seal(&hwprof_front));
  hwprof_close(line);
  hwprof_empty(&hwprof_front);
}

static HWPROF_RARE void hwprof_print_early(void) {
  hwprof_line line;
  HWPROF_MEASURING(0);
  hwprof_pause();
  hwprof_print_all(&line);
  hwprof_resume();
  if (hwprof_state.running) HWPROF_MEASURING(1);
  hwprof_mark(HWPROF_PRINTED);
}

HWPROF_PROBE void hwprof_make_room(void) {
#if HWPROF_STORE_WORDS
  hwprof_buffers *front = &hwprof_front;
  hwprof_word *block, stored;
  HWPROF_OPAQUE(front);
  block = hwprof_seal(front);
  stored = front->stored;
  if (!HWPROF_UNLIKELY(stored + front->size > HWPROF_BYTES(HWPROF_STORE_WORDS))) {
    front->stored = stored + front->size;
    hwprof_copy(HWPROF_PAST(hwprof_store, stored), block, (uint32_t)front->size);
    hwprof_empty(front);
#if HWPROF_COUNTERS
    hwprof_mark(HWPROF_COPIED);
#else /* shorter than fetching hwprof_mark, which a tile loop does not use */
    front->cursor += HWPROF_EVENT_WORDS;
    hwprof_stamp(HWPROF_COPIED, front->words);
#endif
    return;
  }
#endif
  hwprof_print_early();
}

#if HWPROF_MANUAL
#define HWPROF_TIMED_PROBE() hwprof_by_hand(HWPROF_NETWORK_ENDS + 1u, 0)
#else
#define HWPROF_TIMED_PROBE() hwprof_mark(0)
#endif

/* Time probes back to back in the emptied buffer. The first round only warms the cache. */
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
#if HWPROF_TILES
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
  hwprof_state.running = 0;
  hwprof_state.facts[HWPROF_PROBE_COST] = probe;
}

static HWPROF_RARE void hwprof_print_run(void) {
  hwprof_line line;
  hwprof_word paused = hwprof_now();
  hwprof_print_all(&line);
  if (!hwprof_state.run) {
    if (HWPROF_CLOCK_PAUSES) hwprof_resume();
    hwprof_measure_probes();
    if (HWPROF_CLOCK_PAUSES) hwprof_pause();
  }
  hwprof_conclude(&line, paused);
}

/* The printing is a call, so that saving its many registers is paused too. */
HWPROF_INLINE void hwprof_finish(void) {
  hwprof_pause();
  hwprof_print_run();
  hwprof_resume();
}

void hwprof_flush(void) {}
