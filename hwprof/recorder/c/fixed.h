/* Stamps that run once in an inference have fixed places, so they need no cursor, mark or bounds check.
 * The front holds one window of them, and the earlier windows lie on the tape. */
#if HWPROF_FIXED
#define HWPROF_TAPE_WORDS ((HWPROF_FIXED - 1u) / HWPROF_WINDOW_WORDS * HWPROF_WINDOW_WORDS)

static HWPROF_BULK struct {
  uint32_t printed, taped; /* places */
#if HWPROF_TAPE_WORDS
  hwprof_word tape[HWPROF_TAPE_WORDS];
#endif
} hwprof_fixed;

#if HWPROF_TAPE_WORDS
HWPROF_PROBE void hwprof_turn(uint32_t taped) {
  hwprof_copy(hwprof_fixed.tape + taped - HWPROF_WINDOW_WORDS, hwprof_front.window, sizeof hwprof_front.window);
  hwprof_fixed.taped = taped;
  HWPROF_STAMP(hwprof_front.window[0]); /* its mark is HWPROF_COPIED */
}
#endif

/* Whether the run has reached a place. If not, it still holds what it held a window earlier, or 0. */
HWPROF_INLINE int hwprof_read_fixed(uint32_t place, hwprof_word *time) {
  hwprof_word stale = 0;
#if HWPROF_TAPE_WORDS
  if (place >= HWPROF_WINDOW_WORDS) stale = hwprof_fixed.tape[place - HWPROF_WINDOW_WORDS];
  if (place < hwprof_fixed.taped) *time = hwprof_fixed.tape[place];
  else
#endif
    *time = hwprof_front.window[place % HWPROF_WINDOW_WORDS];
  return *time != stale || !place;
}

/* If a stamp with a fixed place came before the record at `next`, make an event of it. */
HWPROF_INLINE int hwprof_take_fixed(hwprof_word *event, const hwprof_word *next, const hwprof_word *end) {
  /* The front's last record is the newest, so whatever is left came after it. */
  hwprof_word mark = next < end ? *next : end == hwprof_front.cursor ? HWPROF_IDLE : HWPROF_COPIED;
  uint32_t place = hwprof_fixed.printed;
  if (HWPROF_TOP_BIT(mark)) mark = ~mark;
  for (; place < HWPROF_FIXED && place < hwprof_fixed.taped + HWPROF_WINDOW_WORDS; place++) {
    if (mark <= HWPROF_LOOPS_BEFORE(place)) break;
    if (hwprof_read_fixed(place, event + 1)) {
      event[0] = hwprof_fixed_marks[place];
      hwprof_fixed.printed = place + 1u;
      return 1;
    }
  }
  return 0;
}

HWPROF_INLINE void hwprof_clear_fixed(void) {
  uint32_t place;
  for (place = 0; place < HWPROF_WINDOW_WORDS; place++) ((volatile hwprof_word *)hwprof_front.window)[place] = 0;
  hwprof_fixed.printed = hwprof_fixed.taped = 0;
}
#else
#define hwprof_take_fixed(event, next, end) 0
#define hwprof_clear_fixed() ((void)0)
#endif
