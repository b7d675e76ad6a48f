/* One core whose counters show how they were wired. Usage: host RUN [fail-arm|fail-read|long]
 *
 * From PC to PC a counter reads 10 times their distance; over a PC range, the distance; at one PC, 3; on
 * any other event, 1000 plus its number. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "hwprof_aie.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

static int pcs[4], starts[4], stops[4];
static u64 now = 5000;
static const char *mode = "";

XAie_LocType XAie_TileLoc(int column, int row) { return (XAie_LocType){column, row}; }
AieRC XAie_EventPCEnable(XAie_DevInst *d, XAie_LocType t, int event, int pc) { return pcs[event] = pc, XAIE_OK; }
AieRC XAie_EventPCDisable(XAie_DevInst *d, XAie_LocType t, int event) { return XAIE_OK; }
AieRC XAie_EventPCReset(XAie_DevInst *d, XAie_LocType t, int event) { return pcs[event] = 0, XAIE_OK; }
AieRC XAie_ReadTimer(XAie_DevInst *d, XAie_LocType t, int m, u64 *value) { return *value = now, XAIE_OK; }

AieRC XAie_PerfCounterReset(XAie_DevInst *d, XAie_LocType t, int m, int counter)
{
    return strcmp(mode, "fail-arm") ? XAIE_OK : XAIE_ERR;
}

AieRC XAie_PerfCounterControlSet(XAie_DevInst *d, XAie_LocType t, int m, int counter, int start, int stop)
{
    return starts[counter] = start, stops[counter] = stop, XAIE_OK;
}

AieRC XAie_PerfCounterControlReset(XAie_DevInst *d, XAie_LocType t, int m, int counter)
{
    return XAie_PerfCounterControlSet(d, t, m, counter, 0, 0);
}

AieRC XAie_PerfCounterGet(XAie_DevInst *d, XAie_LocType t, int m, int counter, u32 *value)
{
    int start = starts[counter] - XAIE_EVENT_PC_0_CORE, stop = stops[counter] - XAIE_EVENT_PC_0_CORE;
    if (start < 0)
        *value = 0;
    else if (start < 4)
        *value = start == stop ? 3 : 10 * (pcs[stop] - pcs[start]);
    else if (start < 6)
        *value = pcs[2 * (start - 4) + 1] - pcs[2 * (start - 4)];
    else
        *value = 1000 + starts[counter];
    return strcmp(mode, "fail-read") ? XAIE_OK : XAIE_ERR;
}

int main(int count, char **arguments)
{
    XAie_DevInst device = {0};
    int held = 0;
    mode = count > 2 ? arguments[2] : "";
    printf("arm: %d\n", hwprof_aie_arm(&device, atoi(arguments[1])));
    now += strcmp(mode, "long") ? (u64)1 << 32 : (u64)1 << 33;
    printf("report: %d\n", hwprof_aie_report(&device));
    hwprof_aie_release(&device);
    for (int at = 0; at < 4; at++)
        held += pcs[at] || starts[at];
    printf("held: %d\n", held);
    return 0;
}
