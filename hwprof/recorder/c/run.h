/* A run is one inference: from the begin of the network scope to its end. */

/* The last run never ended, and its log will say so. */
static HWPROF_RARE void hwprof_begin_again(void) {
  hwprof_state.running = 0;
  HWPROF_MEASURING(0);
  HWPROF_CHECK_CLOCK();
  hwprof_finish();
  hwprof_after_run();
  hwprof_begin_run();
}

HWPROF_CALL void hwprof_begin_run(void) {
  if (HWPROF_UNLIKELY(!hwprof_is_master())) return;
  if (HWPROF_UNLIKELY(hwprof_state.running)) {
    hwprof_begin_again();
    return;
  }
  if (!HWPROF_STARTS_ZEROED && HWPROF_UNLIKELY(!hwprof_state.cleared)) {
    hwprof_state.cleared = 1;
    hwprof_clear();
  }
  hwprof_state.running = 1;
  hwprof_set_up();
  hwprof_start();
  HWPROF_MEASURING(1);
  hwprof_mark(HWPROF_NETWORK_BEGINS);
}

HWPROF_CALL void hwprof_end_run(void) {
  if (HWPROF_UNLIKELY(!hwprof_is_master() || !hwprof_state.running)) return;
  hwprof_state.running = 0;
  hwprof_mark(HWPROF_NETWORK_ENDS);
  HWPROF_MEASURING(0);
#if HWPROF_MANUAL
  hwprof_state.implicit = 0;
#endif
  HWPROF_CHECK_CLOCK();
  hwprof_finish();
  hwprof_after_run();
}

#if HWPROF_MANUAL
static void hwprof_ensure_run(uint32_t depth) {
  if (hwprof_state.running) return;
  hwprof_state.implicit = 1;
  hwprof_state.depth = depth;
  hwprof_begin_run();
}

void hwprof_enter(uint32_t mark) {
  if (!hwprof_is_master()) return;
  hwprof_ensure_run(0);
  hwprof_state.depth++;
  hwprof_mark(mark);
}

void hwprof_leave(uint32_t mark) {
  if (!hwprof_is_master()) return;
  hwprof_ensure_run(1);
  hwprof_mark(mark);
  if (!--hwprof_state.depth && hwprof_state.implicit) hwprof_end_run();
}
#endif
