/* A program that exits or is killed inside a run prints what the recorder holds. */
#include <signal.h>
#include <unistd.h>

#if defined(SA_SIGINFO)
typedef struct sigaction hwprof_host_action;
#define hwprof_host_sigaction sigaction
#define HWPROF_HOST_HANDLER(action) (action).sa_handler
#define HWPROF_HOST_FLAGS (SA_SIGINFO | SA_RESTART)
#elif defined(__linux__) && defined(__LP64__) && (defined(__x86_64__) || defined(__aarch64__) || defined(__riscv))
/* Hidden under -std=c99, as clock_gettime is. This is its layout in glibc and musl. */
typedef struct {
    void (*handler)(int);
    unsigned long mask[16];
    int sa_flags;
    void (*restorer)(void);
} hwprof_host_action;
extern int hwprof_host_sigaction(int, const hwprof_host_action *, hwprof_host_action *) __asm__("sigaction");
#define HWPROF_HOST_HANDLER(action) (action).handler
#define HWPROF_HOST_FLAGS 0x10000004
#endif

static volatile sig_atomic_t hwprof_host_printing;

#ifdef HWPROF_HOST_HANDLER
static const int hwprof_host_fatal[] = {SIGTERM, SIGINT, SIGHUP, SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT};
static long hwprof_host_process;

static void hwprof_host_last_words(void)
{
    /* A child of fork holds a copy of the records, and printing that is cut into cannot start again. */
    if (getpid() == hwprof_host_process && !hwprof_host_printing)
        hwprof_at_exit();
}

static void hwprof_host_die(int number)
{
    signal(number, SIG_DFL);
    hwprof_host_last_words();
    raise(number);
}

/* A signal that the application handles or ignores stays its own. */
static void hwprof_host_replace(void (*old)(int), void (*handler)(int))
{
    hwprof_host_action action;
    size_t i;
    for (i = 0; i < sizeof hwprof_host_fatal / sizeof *hwprof_host_fatal; i++) {
        if (hwprof_host_sigaction(hwprof_host_fatal[i], 0, &action) || HWPROF_HOST_HANDLER(action) != old)
            continue;
        HWPROF_HOST_HANDLER(action) = handler;
        hwprof_host_sigaction(hwprof_host_fatal[i], &action, 0);
    }
}

static void hwprof_host_watch(void)
{
    if (hwprof_host_process)
        return;
    hwprof_host_process = getpid();
    hwprof_host_replace(SIG_DFL, hwprof_host_die);
}

/* Unlike atexit's functions, it also takes the handlers out of a library that is being unloaded. */
__attribute__((destructor)) static void hwprof_host_exit(void)
{
    hwprof_host_last_words();
    hwprof_host_replace(hwprof_host_die, SIG_DFL);
}
#else
#define hwprof_host_watch() ((void)0)
#endif

