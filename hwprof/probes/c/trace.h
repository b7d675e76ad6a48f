/* Trace mode: every event is kept. Probes fill the front buffers; the master copies a full one to the
 * store, and prints when the run ends or the store is full too. */
HWPROF_FAST hwprof_buffers hwprof_front;

#if HWPROF_STORE_WORDS
/* Copies of the front, each after the number of the master's words in it. */
static HWPROF_BULK hwprof_word hwprof_store[HWPROF_STORE_WORDS];
#endif

/* A copy takes the lanes and the master's words, which follow them, in one piece. */
#define HWPROF_LANES_WORDS (HWPROF_LANES * (2u + HWPROF_LANE_WORDS))
#define HWPROF_FRONT_WORDS \
  ((const hwprof_word *)(const void *)((const char *)&hwprof_front + offsetof(hwprof_buffers, words)) - HWPROF_LANES_WORDS)
#define HWPROF_TOP_BIT(word) ((word) >> (sizeof(hwprof_word) * 8u - 1u))

HWPROF_INLINE void hwprof_stamp(uint32_t mark, hwprof_word *event) {
  event[1] = hwprof_now();
  hwprof_read_counters(event + 2);
  event[0] = mark;
}

/* Kernels push the probes out of the instruction cache, so a probe costs mostly its length. The master
 * and the cores therefore share this one function. */
HWPROF_PROBE void hwprof_mark(uint32_t mark) {
  hwprof_word *event, *end = 0;
#if HWPROF_LANES
  if (mark >> 31) {
    uint32_t core = hwprof_core();
    hwprof_lane *lane;
    hwprof_word used;
    if (HWPROF_UNLIKELY(core >= HWPROF_LANES)) {
      hwprof_front.lanes[0].dropped++;
      return;
    }
    lane = &hwprof_front.lanes[core];
    HWPROF_OPAQUE(lane);
    used = lane->used;
    if (HWPROF_UNLIKELY(used + HWPROF_EVENT_WORDS > HWPROF_LANE_FULL)) {
      if (used > HWPROF_LANE_WORDS - HWPROF_EVENT_WORDS) {
        lane->dropped++;
        return;
      }
      hwprof_front.limit = hwprof_front.words;
    }
    lane->used = used + HWPROF_EVENT_WORDS;
    event = lane->words + used;
    mark = ~mark;
  } else
#endif
  {
    if (HWPROF_UNLIKELY(!hwprof_is_master())) return;
    event = hwprof_front.cursor;
    hwprof_front.cursor = end = event + HWPROF_EVENT_WORDS;
  }
  hwprof_stamp(mark, event);
  if (HWPROF_FULL(end)) hwprof_make_room();
}

HWPROF_INLINE void hwprof_start(void) {
  hwprof_front.cursor = hwprof_front.words;
#if HWPROF_LANES
  hwprof_front.limit = HWPROF_LIMIT;
#endif
}

HWPROF_INLINE void hwprof_empty(void) {
#if HWPROF_LANES
  hwprof_lane *lane;
  for (lane = hwprof_front.lanes; lane < hwprof_front.lanes + HWPROF_LANES; lane++) lane->used = lane->dropped = 0;
#endif
  hwprof_start();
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
    hwprof_word tile = HWPROF_TILES && HWPROF_TOP_BIT(record[0]) ? record[0] : 0u;
    hwprof_word before = time;
    words = tile ? 4u : HWPROF_EVENT_WORDS;
    for (i = 1; !lane && i < (tile ? 4u : 2u); time = record[i++])
      hwprof_state.epoch += record[i] < time || record[0] == HWPROF_PRINTED;
    if (!line->length || line->length >= HWPROF_LINE_FULL || tile != line_of) {
      hwprof_open_lane(line, tile ? 'T' : 'E', lane);
      for (i = 0; i < HWPROF_RECORD_WORDS; i++) previous[i] = 0;
      line_of = tile;
      if (tile) {
        hwprof_put(line, ~tile);
        hwprof_put(line, before);
      }
    }
    if (!tile) hwprof_put(line, record[0]);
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

#if HWPROF_LANES
static HWPROF_RARE void hwprof_print_lanes(hwprof_line *line, const hwprof_word *lane) {
  uint32_t core;
  for (core = 0; core < HWPROF_LANES; core++, lane += 2u + HWPROF_LANE_WORDS) {
    hwprof_print_records(line, 1u + core, lane + 2, lane + 2 + lane[0]);
    if (lane[1]) {
      hwprof_open_lane(line, 'D', 1u + core);
      hwprof_put(line, lane[1]);
    }
  }
}
#endif

/* Print and empty every buffer. The application's timer must be paused. */
static HWPROF_RARE void hwprof_print_all(hwprof_line *line) {
  hwprof_state.inferences = 1;
  hwprof_introduce(line);
#if HWPROF_STORE_WORDS
  {
    const hwprof_word *block = hwprof_store, *end = hwprof_store + hwprof_state.stored;
    while (block < end) {
      hwprof_word words = *block++;
      hwprof_print_records(line, 0, block + HWPROF_LANES_WORDS, block + HWPROF_LANES_WORDS + words);
#if HWPROF_LANES
      hwprof_print_lanes(line, block);
#endif
      block += HWPROF_LANES_WORDS + words;
    }
    hwprof_state.stored = 0;
  }
#endif
  hwprof_print_records(line, 0, hwprof_front.words, hwprof_front.cursor);
#if HWPROF_LANES
  hwprof_print_lanes(line, (const hwprof_word *)(const void *)hwprof_front.lanes);
#endif
  hwprof_close(line);
  hwprof_empty();
}

static HWPROF_RARE void hwprof_print_early(void) {
  hwprof_line line;
  hwprof_pause();
  hwprof_print_all(&line);
  hwprof_resume();
  hwprof_mark(HWPROF_PRINTED);
}

HWPROF_CALL void hwprof_make_room(void) {
#if HWPROF_STORE_WORDS
  uint32_t stored = hwprof_state.stored, words = (uint32_t)(hwprof_front.cursor - hwprof_front.words);
  uint32_t copied = HWPROF_LANES_WORDS + words;
  if (!HWPROF_UNLIKELY(stored + 1u + copied > HWPROF_STORE_WORDS)) {
    hwprof_state.stored = stored + 1u + copied;
    hwprof_store[stored] = words;
    hwprof_copy(hwprof_store + stored + 1u, HWPROF_FRONT_WORDS, copied * (uint32_t)sizeof(hwprof_word));
    hwprof_empty();
#if HWPROF_COUNTERS
    hwprof_mark(HWPROF_COPIED);
#else /* shorter than fetching hwprof_mark, which a tile loop does not use */
    hwprof_front.cursor += HWPROF_EVENT_WORDS;
    hwprof_stamp(HWPROF_COPIED, hwprof_front.words);
#endif
    return;
  }
#endif
  hwprof_print_early();
}

/* Time probes back to back in the emptied buffer. The first round only warms the cache. */
static HWPROF_CALL void hwprof_measure_probes(void) {
  hwprof_word *words = hwprof_front.words, probe = HWPROF_CLOCK_MASK;
  uint32_t round;
  for (round = 0; round < 4u; round++) {
    hwprof_word cost;
    hwprof_front.cursor = words;
    hwprof_mark(0);
    hwprof_mark(0);
    cost = (words[HWPROF_EVENT_WORDS + 1u] - words[1]) & HWPROF_CLOCK_MASK;
    if (cost < probe) probe = cost;
#if HWPROF_TILES
    hwprof_front.cursor = words;
    {
      hwprof_word before = hwprof_now(), fetched = hwprof_now(), computed = hwprof_now();
      hwprof_tile(0, before, fetched, computed);
      hwprof_state.tile_cost = (hwprof_now() - before) & HWPROF_CLOCK_MASK;
    }
#endif
  }
  hwprof_state.probe_cost = probe;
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

/* Apart from the printing, so that saving its many registers is paused too. */
static HWPROF_CALL void hwprof_finish(void) {
  hwprof_pause();
  hwprof_print_run();
  hwprof_resume();
}

void hwprof_flush(void) {}
