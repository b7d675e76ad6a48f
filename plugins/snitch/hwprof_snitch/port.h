#include "snrt.h"

/* Each core has its own, but all leave reset together and none can be stopped. */
HWPROF_INLINE uint32_t hwprof_snitch_clock(void) {
  uint32_t cycles;
  __asm__ __volatile__("csrr %0, 0xb00" : "=r"(cycles));
  return cycles;
}

/* The counters belong to the cluster, so the master can start one for each core. */
#define HWPROF_SNITCH_COUNTER(core) ((enum snrt_perf_cnt)(SNRT_PERF_CNT1 + (core)))

HWPROF_INLINE void hwprof_snitch_count(enum snrt_perf_cnt_type event) {
  uint32_t core;
  for (core = 0; core < snrt_cluster_core_num(); core++) {
    snrt_reset_perf_counter(HWPROF_SNITCH_COUNTER(core)); /* starting only adds bits to its choice of core */
    snrt_start_perf_counter(HWPROF_SNITCH_COUNTER(core), event, core);
  }
}

HWPROF_INLINE uint32_t hwprof_snitch_event(void) {
  return snrt_get_perf_counter(HWPROF_SNITCH_COUNTER(snrt_cluster_core_idx()));
}
