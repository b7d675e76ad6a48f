/* The part of each SDK that probes may use. GAP9 gets nothing of pulp-sdk's, and the reverse. */
#pragma once
#include <stddef.h>
#include <stdint.h>

#define PI_L1
#define PI_L2
#define TIMER_LOW_CONFIG (*(volatile uint32_t *)0x10200000)
#define TIMER_LOW (*(volatile uint32_t *)0x10200008)
#define TIMER_HIGH (*(volatile uint32_t *)0x1020000c)

void *memcpy(void *to, const void *from, size_t bytes);
void *pi_l2_malloc(size_t bytes);
void pi_cl_team_fork(int workers, void (*function)(void *), void *argument);
static inline void pi_cl_team_barrier(void) {}
static inline int pi_cl_cluster_nb_cores(void) { return 8; }

static inline uint32_t pi_core_id(void) {
  uint32_t core;
  __asm__("csrr %0, 0xf14" : "=r"(core));
  return core;
}

#ifdef __GAP9__
#define EVENTS                                                                                      \
  EVENT(TCDM_CONT, 16) EVENT(ST_EXT_CYC, 15) EVENT(LD_EXT_CYC, 14) EVENT(ST_EXT, 13)                \
  EVENT(LD_EXT, 12) EVENT(RVC, 10) EVENT(BTAKEN, 9) EVENT(BRANCH, 8) EVENT(JUMP, 7) EVENT(ST, 6)    \
  EVENT(LD, 5) EVENT(IMISS, 4) EVENT(JR_STALL, 3) EVENT(LD_STALL, 2) EVENT(INSTR, 1)                \
  EVENT(ACTIVE_CYCLES, 0)

/* In reverse order, so that a probe which assumed PULP's numbers would count the wrong event. */
#define EVENT(name, number) PI_PERF_##name,
enum { PI_PERF_CYCLES, EVENTS };
#undef EVENT

typedef struct { int pending; } pi_cl_dma_cmd_t;
enum { PI_CL_DMA_DIR_LOC2EXT };
#define pi_cl_dma_cmd(ext, loc, bytes, direction, command) ((void)(command), memcpy((void *)(ext), (void *)(loc), bytes))
#define pi_cl_dma_cmd_wait(command) ((void)(command))
static inline int pi_cl_team_nb_cores(void) { return NUM_CORES; }

void pi_perf_conf(unsigned events);
void pi_perf_start(void);
void pi_perf_stop(void);

static inline __attribute__((always_inline)) unsigned pi_perf_read(int event) {
  unsigned count = 0;
  if (event == PI_PERF_CYCLES) return TIMER_LOW;
#define EVENT(name, number) \
  if (event == PI_PERF_##name) __asm__ __volatile__("csrr %0, 0x780 + " #number : "=r"(count));
  EVENTS
#undef EVENT
  return count;
}
#else
#define timer_base_cl(cluster, timer, half) 0x10200000u

/* Only a plain copy out of L1 is modelled, and it completes at once. */
#define MCHAN_CMD_CMD_LEN_BIT 0
#define plp_dma_getCmd(direction, bytes, dimensions, event, interrupt, shared) ((bytes) & 0xffffu)
#define plp_dma_cmd_push(command, loc, ext) memcpy((void *)(ext), (void *)(loc), command)
#define plp_dma_counter_alloc() 0
#define plp_dma_counter_free(transfer) ((void)0)
#define plp_dma_status() 0u
#endif
