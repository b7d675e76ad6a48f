// An xrtGraph host, to be linked against the real XRT. It is never run.
#include <xrt/xrt_aie.h>
#include <xrt/xrt_graph.h>

#include "hwprof_aie_graph.hpp"

int main()
{
    xuid_t uuid = {};
    xrtDeviceHandle device = xrtDeviceOpen(0);
    xrtGraphHandle graph = xrtGraphOpen(device, uuid, "lenet");
    return !hwprof_aie::measure_graph(device, 1, [&] {
        xrtGraphRun(graph, 1);
        xrtGraphWait(graph, 0);
    });
}
