/* Stands in for syscall(2). Each read of a perf_event adds 100, and the macros choose a fault. */
#include <errno.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/syscall.h>

long syscall(long number, ...)
{
    static uint64_t reads;
    long result = 1;
    va_list arguments;
    va_start(arguments, number);
    if (number == SYS_perf_event_open) {
        if (!va_arg(arguments, struct perf_event_attr *)->pinned)
            abort();
#ifdef OPEN_ERROR
        errno = OPEN_ERROR;
        result = -1;
#endif
    } else if (number == SYS_read) {
        uint64_t *value = (va_arg(arguments, long), va_arg(arguments, uint64_t *));
        value[0] = 100 * ++reads;
        value[1] = value[2] = 5;
        result = 3 * sizeof *value;
#if defined(EVICTED)
        result = reads > 1 ? 0 : result;
#elif defined(TOOK_TURNS)
        value[2] -= reads > 1;
#endif
    }
    va_end(arguments);
    return result;
}
