
/* Each core has 512 bytes of instruction cache, in front of the 4 KiB that they share. It replaces lines at
 * random, so this runs 640 bytes of `nop` twice. Compilers size an `asm` by its lines, so it has one for each:
 * clang would let a short branch jump over a `.fill`, and fail. */
#define HWPROF_PULP_FOUR(text) text text text text
#define HWPROF_PULP_TEN(text) HWPROF_PULP_FOUR(text text) text text
HWPROF_INLINE void hwprof_pulp_evict(void) {
  uint32_t rounds = 2;
  __asm__ __volatile__("1:\n" HWPROF_PULP_TEN(HWPROF_PULP_FOUR(HWPROF_PULP_FOUR(".word 0x13\n")))
                       "addi %0, %0, -1\n\tbnez %0, 1b"
                       : "+r"(rounds));
}
