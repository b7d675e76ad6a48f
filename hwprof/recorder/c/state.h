/* What the probes themselves never touch, so it can live in slow memory. */
static HWPROF_BULK struct {
  uint32_t run, line, running, implicit, depth, introduced, inferences, cleared;
  /* Changes whenever the master's clock wraps or pauses. */
  uint32_t epoch;
#if HWPROF_CHECKS_CLOCK
  uint32_t clock_problem;
#endif
  /* For the master and each core, the number of its latest line. */
  uint32_t latest[1 + HWPROF_LANES];
  uint32_t unavailable[1 + HWPROF_COUNTERS];
  hwprof_word printed_time, probe_cost, tile_cost;
} hwprof_state;

/* Keep the port's complaint about its clock, if it has one, for the run's last line. */
#if HWPROF_CHECKS_CLOCK
#define HWPROF_CHECK_CLOCK() \
  if (!hwprof_state.clock_problem) hwprof_state.clock_problem = hwprof_check_clock()
#else
#define HWPROF_CHECK_CLOCK() (void)hwprof_check_clock
#endif

/* Say that the selected counter `index` has no valid value. `code` is a key of the platform's reasons. */
HWPROF_INLINE void hwprof_counter_unavailable(uint32_t index, uint32_t code) {
  if (index + 1u <= HWPROF_COUNTERS) hwprof_state.unavailable[index] = code;
}
