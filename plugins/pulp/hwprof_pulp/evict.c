
/* Each core has 512 bytes of instruction cache, in front of the 4 KiB that they share. It replaces lines at
 * random, so this runs 640 bytes of `nop` twice. */
HWPROF_INLINE void hwprof_pulp_evict(void) {
  uint32_t rounds = 2;
  __asm__ __volatile__("1: .fill 160, 4, 0x13\n\taddi %0, %0, -1\n\tbnez %0, 1b" : "+r"(rounds));
}
