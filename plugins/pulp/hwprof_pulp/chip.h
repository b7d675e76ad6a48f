/* CONFIG_PULP would not do: Siracusa defines it too. */
#ifndef CONFIG_BOARD_VERSION_PULP
#error "hwprof: these probes are for PULPOpen, but this build is for another chip; generate them for that target"
#endif
