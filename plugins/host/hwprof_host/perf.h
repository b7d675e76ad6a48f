/* Event counters. `index` is a counter's position among the selected ones. */

#define hwprof_host_open HWPROF_OWN(hwprof_host_open)
#define hwprof_host_read HWPROF_OWN(hwprof_host_read)
void hwprof_host_open(int index, unsigned type, unsigned config, int in_kernel);
uint64_t hwprof_host_read(int index);
