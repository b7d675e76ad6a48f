#pragma push_macro("PI_PERF_$name")
#undef PI_PERF_$name
enum { HWPROF_GAP9_$name = PI_PERF_$name };
#pragma pop_macro("PI_PERF_$name")
