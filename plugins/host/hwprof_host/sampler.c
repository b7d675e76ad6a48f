/* Sampling on SIGPROF, from a timer of the monotonic clock that aims at the calling thread. The timers of
 * CPU time tick only every few milliseconds, and the application may be using the one behind alarm(). */
#include <errno.h>

/* Where the kernel's ucontext_t keeps the program counter, in words, and the numbers of three system calls.
 * The headers name these only for _GNU_SOURCE, and older C libraries keep the timers in librt. */
#if defined(__linux__) && defined(__LP64__) && defined(__x86_64__)
enum { HWPROF_HOST_PC = 21, HWPROF_HOST_GETTID = 186, HWPROF_HOST_CREATE = 222, HWPROF_HOST_SETTIME = 223 };
#elif defined(__linux__) && defined(__LP64__) && defined(__aarch64__)
enum { HWPROF_HOST_PC = 55, HWPROF_HOST_GETTID = 178, HWPROF_HOST_CREATE = 107, HWPROF_HOST_SETTIME = 110 };
#else
#error "hwprof's host target can sample only on Linux, for x86-64 and AArch64"
#endif
extern long hwprof_host_call(long, ...) __asm__("syscall");

static volatile sig_atomic_t hwprof_host_sampling;
static int hwprof_host_timer = -1;
/* What was left of the period at the last pause, or runs shorter than a period would never be sampled. */
static uint32_t hwprof_host_left_ns = HWPROF_SAMPLE / 2u;

/* Return the time that was left; 0 stops the timer. */
static uint32_t hwprof_host_alarm(uint32_t ns)
{
    long timer[4] = {0, 0, 0, 0}, before[4] = {0, 0, 0, 0}; /* struct itimerspec */
    timer[2] = (long)(ns / 1000000000u);
    timer[3] = (long)(ns % 1000000000u);
    hwprof_host_call(HWPROF_HOST_SETTIME, (long)hwprof_host_timer, 0L, timer, before);
    return (uint32_t)before[2] * 1000000000u + (uint32_t)before[3];
}

static void hwprof_host_tick(int number, void *information, void *context)
{
    const int error = errno;
    (void)number;
    (void)information;
    if (hwprof_host_sampling)
        hwprof_host_alarm(hwprof_sample(((const uintptr_t *)context)[HWPROF_HOST_PC]));
    errno = error;
}

static void hwprof_host_sampler(int on)
{
    static hwprof_host_action action;
    if (!action.sa_flags) {
        int event[16] = {0, 0, SIGPROF, 4 /* SIGEV_THREAD_ID */}; /* struct sigevent */
        event[4] = (int)hwprof_host_call(HWPROF_HOST_GETTID);
        HWPROF_HOST_HANDLER(action) = (void (*)(int))(void (*)(void))hwprof_host_tick;
        action.sa_flags = HWPROF_HOST_FLAGS;
        hwprof_host_sigaction(SIGPROF, &action, 0);
        hwprof_host_call(HWPROF_HOST_CREATE, 1L /* CLOCK_MONOTONIC */, event, &hwprof_host_timer);
    }
    hwprof_host_sampling = on;
    if (on)
        hwprof_host_alarm(hwprof_host_left_ns ? hwprof_host_left_ns : HWPROF_SAMPLE);
    else
        hwprof_host_left_ns = hwprof_host_alarm(0);
}

