/* The SDK's calls, on the emulator's services. */
#include <pmsis.h>
#include <stdarg.h>
#include <stdio.h>

enum { EXIT, PRINT, FORK, SWITCH, JOIN };

static void service(int number, int argument) {
  register int a0 __asm__("a0") = number, a1 __asm__("a1") = argument;
  __asm__ __volatile__("ecall" : : "r"(a0), "r"(a1) : "memory");
}

int main(void);
void _start(void) { service(EXIT, main()); }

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

void pi_cl_team_fork(int workers, void (*function)(void *), void *argument) {
  service(FORK, 0);
  for (int core = 0; core < (workers ? workers : NUM_CORES); core++) {
    service(SWITCH, core);
    function(argument);
  }
  service(JOIN, 0);
}

#ifdef __GAP9__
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
