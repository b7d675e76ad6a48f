
/* The cluster's registers, where gap_sdk 4.13's GAP9_V2 model and 4.22's Vega runtime both have them. */
#define HWPROF_GAP9_REGISTER(offset) (*(volatile uint32_t *)(uintptr_t)(0x10200000u + (offset)))
#define HWPROF_GAP9_TIMER HWPROF_GAP9_REGISTER(0x0408u)
#define HWPROF_GAP9_DMA_COMMAND HWPROF_GAP9_REGISTER(0x1800u)
#define HWPROF_GAP9_DMA_STATUS HWPROF_GAP9_REGISTER(0x1804u)
