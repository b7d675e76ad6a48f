/* The monotonic clock, less the time for which other programs had this thread's core.
 *
 * The thread's CPU clock costs a system call, ten times the monotonic one. So it is consulted only once in
 * 100 us: whatever the monotonic clock gained on it since the last look, the thread spent away. */

uint64_t hwprof_host_own_time(void)
{
    static uint64_t previous, looked, looked_cpu, away;
    static int coarse;
    uint64_t now = hwprof_host_clock();
    if (now - looked > 100000u && !coarse) {
        uint64_t cpu = hwprof_host_nanoseconds(HWPROF_HOST_CPU_CLOCK);
        uint64_t after = hwprof_host_clock();
        uint64_t gained = (after - looked) - (cpu - looked_cpu);
        /* Some sandboxes advance the CPU clock only at the scheduler's tick. */
        if (!looked)
            coarse = hwprof_host_nanoseconds(HWPROF_HOST_CPU_CLOCK) == cpu;
        else if (gained > 10000u && gained < after - previous) /* else it is jitter, or an earlier scope's */
            away += gained;
        now = looked = after;
        looked_cpu = cpu;
    }
    previous = now;
    return now - away;
}
