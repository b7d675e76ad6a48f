/* Stamps whose turn in an inference is known have fixed places, so they need no mark or bounds check.
 * The front holds one window of them, and the earlier windows lie on the tape. */
#if HWPROF_FIXED
/* How far they have been read. */
typedef struct {
  uint32_t entry, loop, tile;
  uint32_t start, at; /* the first place of a window, and the next one within it */
} hwprof_reader;

#if HWPROF_TAPE_WORDS
static HWPROF_BULK uint32_t hwprof_taped;
static HWPROF_BULK hwprof_word hwprof_tape[HWPROF_TAPE_WORDS];

HWPROF_PROBE void hwprof_turn(void) {
  const uint32_t taped = hwprof_taped;
  if (HWPROF_UNLIKELY(taped == HWPROF_TAPE_WORDS)) return; /* a loop has more tiles than its plan */
  hwprof_copy(hwprof_tape + taped, hwprof_front.window, sizeof hwprof_front.window);
  hwprof_taped = taped + HWPROF_WINDOW_WORDS;
  HWPROF_STAMP(hwprof_front.window[0]); /* its mark is HWPROF_COPIED */
}
#endif

/* If what has the next fixed place came before the record at `next`, make a record of it. A run that is
 * still `running` may yet reach a place; in one that is over, it is passed by. */
HWPROF_INLINE int hwprof_take_fixed(hwprof_reader *reader, uint32_t running, hwprof_word *record,
                                    const hwprof_word *next, const hwprof_word *end) {
  /* The front's last record is the newest, so whatever is left came after it. */
  hwprof_word following = next < end ? *next : end == hwprof_front.cursor ? HWPROF_IDLE : HWPROF_COPIED;
  if (HWPROF_TOP_BIT(following)) following = ~following;
  while (reader->entry < HWPROF_FIXED) {
    const hwprof_word *window = hwprof_front.window;
    hwprof_word stale = 0;
    uint32_t last = reader->at, reached;
    int mark;
#if HWPROF_TAPE_WORDS
    const uint32_t taped = hwprof_taped;
    if (last > HWPROF_WINDOW_FULL) {
      if (reader->start == taped) break;
      reader->start += HWPROF_WINDOW_WORDS;
      reader->at = 1;
      record[0] = HWPROF_COPIED;
      record[1] = reader->start < taped ? hwprof_tape[reader->start] : window[0];
      return 1;
    }
    if (reader->start < taped) window = hwprof_tape + reader->start;
#endif
    if (following != HWPROF_IDLE && following <= HWPROF_LOOPS_BEFORE(reader->entry)) break;
    mark = hwprof_fixed_marks[reader->entry];
    record[0] = (hwprof_word)mark;
    record[1] = window[last];
    if (HWPROF_FIXED_LOOPS && mark < 0) {
      record[2] = window[++last];
      record[3] = window[++last];
    }
    /* A place that the run has not reached still holds what it held a window earlier, or 0. */
#if HWPROF_TAPE_WORDS
    if (reader->start) stale = hwprof_tape[reader->start - HWPROF_WINDOW_WORDS + last];
#endif
    reached = record[1u + last - reader->at] != stale || !reader->entry;
    if (!reached && running) break;
    reader->at = last + 1u;
    if (!HWPROF_FIXED_LOOPS || mark >= 0) {
      reader->entry++;
    } else if (++reader->tile == hwprof_fixed_tiles[reader->loop]) {
      reader->entry++;
      reader->loop++;
      reader->tile = 0;
    }
    if (reached) return 1;
  }
  return 0;
}

HWPROF_INLINE void hwprof_clear_fixed(hwprof_reader *reader) {
  volatile hwprof_word *place = hwprof_front.window; /* volatile, or the compiler would call memset */
  do {
    place[0] = 0;
    place[1] = 0;
  } while ((place += 2) != hwprof_front.window + HWPROF_WINDOW_WORDS);
  reader->entry = reader->loop = reader->tile = reader->start = reader->at = 0;
#if HWPROF_TAPE_WORDS
  hwprof_taped = 0;
#endif
}
#else
#define hwprof_take_fixed(reader, running, record, next, end) 0
#define hwprof_clear_fixed(reader) ((void)0)
#endif
