
/* The SDK's read may be a call, so a function around it would cost a second one. */
#define HWPROF_GAP9_STAMP(slot, clock) \
  do {                                 \
    HWPROF_FENCE();                    \
    (slot) = (clock);                  \
    HWPROF_FENCE();                    \
  } while (0)
