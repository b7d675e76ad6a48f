#ifndef CONFIG_SIRACUSA
#error "hwprof: these probes are for Siracusa, but this build is for another chip; generate them for that target"
#endif
