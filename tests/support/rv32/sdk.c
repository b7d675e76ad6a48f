/* The SDK's calls, on the emulator's services. */
#include <pmsis.h>
#include <stdarg.h>
#include <stdio.h>

enum { EXIT, PRINT, FORK, SWITCH, JOIN };

static void service(int number, int argument) {
  register int a0 __asm__("a0") = number, a1 __asm__("a1") = argument;
  __asm__ __volatile__("ecall" : : "r"(a0), "r"(a1) : "memory");
}

/* The statuses with which the SDK's stand-in ends a program. */
enum { FORKED_A_CORE_WITHOUT_A_STACK = 100 };

enum { MASTER_STACK = 0x10000, WORKER_STACK = 0x1000 };
static char stacks[MASTER_STACK + TASK_CORES * WORKER_STACK] __attribute__((aligned(16)));

int call_on_stack(void *argument, void (*function)(void *), char *top);
__asm__(".text\ncall_on_stack:\n"
        "sw ra, -4(a2); sw sp, -8(a2); addi sp, a2, -16\n"
        "jalr a1\n"
        "lw ra, 12(sp); lw sp, 8(sp); ret");

extern uint32_t l1_start[], l1_end[], l1_image[];
int main(void);

/* Opening the cluster copies L1's variables as one block, from where the linker script expects them. */
void _start(void) {
  for (volatile uint32_t *to = l1_start, *from = l1_image; to < l1_end;) *to++ = *from++;
  service(EXIT, call_on_stack(0, (void (*)(void *))main, stacks + MASTER_STACK));
}

static void print(const char *text) {
  while (*text) service(PRINT, (unsigned char)*text++);
}

static void print_number(uint32_t value) {
  if (value > 9) print_number(value / 10);
  service(PRINT, '0' + (int)(value % 10));
}

int puts(const char *text) { return printf("%s\n", text); }

int printf(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  for (; *format; format++) {
    if (*format != '%') service(PRINT, *format);
    else if (*++format == 's') print(va_arg(arguments, const char *));
    else print_number(va_arg(arguments, uint32_t));
  }
  va_end(arguments);
  return 0;
}

void *memcpy(void *to, const void *from, size_t bytes) {
  while (bytes--) ((volatile char *)to)[bytes] = ((const char *)from)[bytes];
  return to;
}

void *memset(void *to, int value, size_t bytes) {
  while (bytes--) ((volatile char *)to)[bytes] = (char)value;
  return to;
}

void *pi_l2_malloc(size_t bytes) {
  static uint32_t heap[32768], used;
  void *block = heap + used;
  used += bytes / 4 + 1;
  return block;
}

#ifdef __GAP9__
#define FIRST_WORKER_STACK 0
#else
#define FIRST_WORKER_STACK 1 /* core 0 is the master, and stays on its own */
#endif

static int team = TASK_CORES;

int pi_cl_team_nb_cores(void) { return team; }

void pi_cl_team_fork(int workers, void (*function)(void *), void *argument) {
  if (workers) team = workers;
  if (team > TASK_CORES) service(EXIT, FORKED_A_CORE_WITHOUT_A_STACK);
  service(FORK, 0);
  for (int core = 0; core < team; core++) {
    service(SWITCH, core);
    if (core < FIRST_WORKER_STACK) function(argument);
    else call_on_stack(argument, function, stacks + MASTER_STACK + (core + 1 - FIRST_WORKER_STACK) * WORKER_STACK);
  }
  service(JOIN, 0);
}

#ifndef __GAP9__
PI_L1 int pos_cluster_nb_active_pe = TASK_CORES;
PI_L1 pos_cluster_call_pool_t pos_cluster_pool;
static struct pi_cluster_task task = {stacks, MASTER_STACK, WORKER_STACK};
pos_cluster_t pos_cluster[] = {{&task}};

void pos_team_config_offload(int cores) { team = cores; }
#else
static volatile uint32_t *const dma = (uint32_t *)0x10201800;

void pi_cl_dma_cmd(uint32_t ext, uint32_t loc, uint32_t bytes, int direction, pi_cl_dma_cmd_t *command) {
  command->transfer = 1u << dma[0];
  dma[0] = 1u << 18 | (uint32_t)direction << 17 | (bytes & 0xffffu);
  dma[0] = loc;
  dma[0] = ext;
}

void pi_cl_dma_cmd_wait(pi_cl_dma_cmd_t *command) {
  while (dma[1] & command->transfer) continue;
  dma[1] = command->transfer;
}

void pi_perf_conf(unsigned events) {
  unsigned selected = 0;
#define EVENT(name, number) selected |= (events >> PI_PERF_##name & 1u) << number;
  EVENTS
#undef EVENT
  __asm__ __volatile__("csrw 0xcc0, %0" : : "r"(selected));
}

void pi_perf_start(void) {
  TIMER_LOW_CONFIG = 1;
  __asm__ __volatile__("csrwi 0xcc1, 3");
}

void pi_perf_stop(void) {
  TIMER_LOW_CONFIG = 0;
  __asm__ __volatile__("csrwi 0xcc1, 0");
}
#endif
