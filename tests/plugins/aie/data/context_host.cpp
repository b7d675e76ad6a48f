// A host with only a hardware context, to be compiled against the real XRT. It is never run.
#include "hwprof_aie_graph.hpp"

bool measure(const xrt::hw_context &context)
{
    xrt::graph graph(context, "lenet");
    return hwprof_aie::measure_graph(context, 1, [&] {
        graph.run(1);
        graph.wait();
    });
}
