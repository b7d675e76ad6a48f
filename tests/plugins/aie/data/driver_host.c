/* Runs the generated code on the real aie-rt, whose default back end prints each access.
 * Usage: host GENERATION COLUMN_SHIFT ROW_SHIFT COLUMNS ROWS FIRST_CORE_ROW */
#include <stdio.h>
#include <stdlib.h>

#include "hwprof_aie.h"

int main(int count, char **arguments)
{
    int first = atoi(arguments[6]), rows = atoi(arguments[5]);
    XAie_SetupConfig(config, atoi(arguments[1]), 0, atoi(arguments[2]), atoi(arguments[3]), atoi(arguments[4]),
                     rows, 0, 1, first - 1, first, rows - first);
    XAie_InstDeclare(device, &config);
    if (count != 7 || XAie_CfgInitialize(&device, &config) != XAIE_OK)
        return 1;
    for (unsigned run = 1; run <= HWPROF_AIE_RUNS; run++)
        if (hwprof_aie_arm(&device, run) || hwprof_aie_report(&device) || hwprof_aie_release(&device))
            return 2;
    return 0;
}
