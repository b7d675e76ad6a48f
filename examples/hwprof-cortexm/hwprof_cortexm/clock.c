#define HWPROF_DEMCR (*(volatile uint32_t *)0xe000edfcu)
#define HWPROF_DWT_CTRL (*(volatile uint32_t *)0xe0001000u)
#define HWPROF_DWT_CYCCNT (*(volatile uint32_t *)0xe0001004u)
#define HWPROF_DWT_LAR (*(volatile uint32_t *)0xe0001fb0u)
#define HWPROF_SYST_CSR (*(volatile uint32_t *)0xe000e010u)
#define HWPROF_SYST_RVR (*(volatile uint32_t *)0xe000e014u)
#define HWPROF_SYST_CVR (*(volatile uint32_t *)0xe000e018u)

/* With no usable counter the clock stands still, and the report says that no time was measured. */
static volatile uint32_t hwprof_cortexm_none;
volatile uint32_t *hwprof_cortexm_counter = &hwprof_cortexm_none;
uint32_t hwprof_cortexm_flip;

static void hwprof_cortexm_start(int may_use_systick) {
#if __ARM_ARCH_ISA_THUMB == 2 /* Cortex-M0, M0+ and M23 have no cycle counter */
  uint32_t before;
  HWPROF_DEMCR |= 1u << 24;     /* TRCENA */
  HWPROF_DWT_LAR = 0xc5acce55u; /* Cortex-M7 locks the unit */
  HWPROF_DWT_CTRL |= 1u;        /* CYCCNTENA */
  before = HWPROF_DWT_CYCCNT;
  __asm__ __volatile__("dsb\n\tisb");
  hwprof_cortexm_counter = &HWPROF_DWT_CYCCNT;
  hwprof_cortexm_flip = 0;
  if (HWPROF_DWT_CYCCNT != before) return;
#endif
  hwprof_cortexm_counter = &hwprof_cortexm_none;
  if (!may_use_systick) return;
  if (!(HWPROF_SYST_CSR & 1u)) {
    HWPROF_SYST_RVR = 0xffffffu;
    HWPROF_SYST_CVR = 0;
    HWPROF_SYST_CSR = 5u; /* enabled, on the processor's clock, with no interrupt */
  }
  /* An operating system's tick has a shorter period. It is not ours to change, and useless as it is. */
  if (HWPROF_SYST_RVR != 0xffffffu || !(HWPROF_SYST_CSR & 4u)) return;
  hwprof_cortexm_counter = &HWPROF_SYST_CVR;
  hwprof_cortexm_flip = 0xffffffu; /* it counts down */
}
