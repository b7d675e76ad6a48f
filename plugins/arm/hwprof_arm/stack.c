/* The main stack's ends, by the names that CMSIS's and picolibc's linker scripts give them. 0 if neither does. */
extern char hwprof_cortexm_limit[] __asm__("__StackLimit") __attribute__((weak));
extern char hwprof_cortexm_top[] __asm__("__StackTop") __attribute__((weak));
extern char hwprof_cortexm_end[] __asm__("__stack") __attribute__((weak));
extern char hwprof_cortexm_size[] __asm__("__stack_size") __attribute__((weak));

HWPROF_INLINE uintptr_t hwprof_cortexm_stack(int high) {
  const uintptr_t limit = (uintptr_t)hwprof_cortexm_limit, top = (uintptr_t)hwprof_cortexm_top;
  const uintptr_t end = (uintptr_t)hwprof_cortexm_end, size = (uintptr_t)hwprof_cortexm_size;
  if (limit && top) return high ? top : limit;
  return end && size ? end - (high ? 0u : size) : 0u;
}

