// XRT's profiling class on a hardware context, which has no device handle's functions to link against.
// Usage: host RUN [refuse|shared|unreadable|throw]
#include <cstdlib>
#include <string>

#include "hwprof_aie_graph.hpp"

static std::string mode;

class xrt::hw_context {};

class xrt::aie::profiling {
public:
    enum class profiling_option : int {};

    explicit profiling(const hw_context &) {}

    // As in XRT 2.18, where stopping what never started throws.
    ~profiling()
    {
        if (handle_ < 0)
            std::terminate();
    }

    int start(profiling_option option, const std::string &first, const std::string &second, uint32_t bytes) const
    {
        if (mode == "shared")
            throw std::runtime_error("a shared context cannot profile");
        printf("start %d %s %s %u\n", static_cast<int>(option), first.c_str(), second.c_str(), bytes);
        return handle_ = mode == "refuse" ? -1 : static_cast<int>(option);
    }

    uint64_t read() const
    {
        if (mode == "unreadable")
            throw std::runtime_error("no such handle");
        return handle_ < 0 ? 0 : handle_ == 2 ? 5000 : 2048;
    }

    void stop() const { printf("stop %d\n", handle_); }

private:
    mutable int handle_ = -1;
};

int main(int count, char **arguments)
{
    mode = count > 2 ? arguments[2] : "";
    try {
        bool whole = hwprof_aie::measure_graph(xrt::hw_context(), std::atoi(arguments[1]), [] {
            puts("work");
            if (mode == "throw")
                throw std::runtime_error("the mover failed");
        });
        printf("whole: %d\n", whole);
    } catch (const std::exception &error) {
        puts(error.what());
    }
}
