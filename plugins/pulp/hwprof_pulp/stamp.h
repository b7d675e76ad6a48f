/* Copy a register to a variable. In C, the addresses that a compiler happens to hold would decide the cost. */
#define HWPROF_PULP_STAMP(slot, clock)                                                                    \
  do {                                                                                                    \
    uint32_t hwprof_time, hwprof_base;                                                                    \
    __asm__ __volatile__("lui %0, %%hi(%2)\n\tlw %0, %%lo(%2)(%0)\n\tlui %1, %%hi(%3)\n\tsw %0, %%lo(%3)(%1)" \
                         : "=r"(hwprof_time), "=r"(hwprof_base)                                           \
                         : "i"((uintptr_t)&(clock)), "i"(&(slot))                                         \
                         : "memory");                                                                     \
  } while (0)
