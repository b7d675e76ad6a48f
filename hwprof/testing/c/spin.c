/* A second file with the header, as in a real build: a port that defines things there fails to link. */
#include "hwprof.h"

/* Each iteration loads twice and stores once, however the compiler optimises. */
void check_spin(uint32_t iterations) {
  volatile uint32_t done = 0;
  while (done < iterations) done = done + 1u;
}
