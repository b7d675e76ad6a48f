#pragma push_macro("PI_PERF_$name")
#undef PI_PERF_$name
enum { HWPROF_GAP9_$name = PI_PERF_$name };
#pragma pop_macro("PI_PERF_$name")
HWPROF_GAP9_READER uint32_t hwprof_gap9_read_$name(void) { return (uint32_t)pi_perf_read(HWPROF_GAP9_$name); }
