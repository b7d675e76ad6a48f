// A shim that reads 5000 cycles of latency and 2048 of transfer.
// Usage: host RUN [refuse|running|negative|throw]
#include <cstdlib>
#include <string>

#include "hwprof_aie_graph.hpp"

static std::string mode;

int xrtAIEStartProfiling(xrtDeviceHandle, int option, const char *first, const char *second, uint32_t bytes)
{
    printf("start %d %s %s %u\n", option, first, second, bytes);
    return mode == "refuse" ? -1 : option;
}

uint64_t xrtAIEReadProfiling(xrtDeviceHandle, int handle)
{
    static uint64_t reads;
    return mode == "running" ? ++reads : mode == "negative" ? uint64_t(-70) : handle == 2 ? 5000 : 2048;
}

void xrtAIEStopProfiling(xrtDeviceHandle, int handle) { printf("stop %d\n", handle); }

int main(int count, char **arguments)
{
    mode = count > 2 ? arguments[2] : "";
    try {
        bool whole = hwprof_aie::measure_graph(nullptr, std::atoi(arguments[1]), [] {
            puts("work");
            if (mode == "throw")
                throw std::runtime_error("the mover failed");
        });
        printf("whole: %d\n", whole);
    } catch (const std::exception &error) {
        puts(error.what());
    }
}
