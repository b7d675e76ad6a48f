"""What a core can count besides a function's duration."""

from hwprof import Counter

#: The duration, among the names of counters.
CYCLES = "cycles"
SELF_CYCLES, ENTRIES = "self_cycles", "entries"

#: A counter takes one event and no PC condition, so these cover all that the core runs while it is armed.
#: For each: the driver's name for the event, its number in all three generations, and its meaning.
TILE_EVENTS = {
    "tile_active_cycles": ("ACTIVE", 28, "cycles in which the core is active"),
    "tile_stalls": ("GROUP_CORE_STALL", 22, "cycles stalled for any reason"),
    "tile_memory_stalls": ("MEMORY_STALL", 23, "cycles stalled on memory"),
    "tile_stream_stalls": ("STREAM_STALL", 24, "cycles stalled on a stream"),
    "tile_cascade_stalls": ("CASCADE_STALL", 25, "cycles stalled on the cascade"),
    "tile_lock_stalls": ("LOCK_STALL", 26, "cycles stalled on a lock"),
    "tile_vector_instructions": ("INSTR_VECTOR", 37, "vector instructions"),
    "tile_loads": ("INSTR_LOAD", 38, "load instructions"),
    "tile_stores": ("INSTR_STORE", 39, "store instructions"),
}

COUNTERS = (
    Counter(SELF_CYCLES, "cycles in the function's own code, without its callees", availability="aie-rt"),
    Counter(ENTRIES, "events at its first bundle: its calls, or more", availability="aie-rt"),
    *(
        Counter(name, meaning, availability="aie-rt; the whole core, not one function")
        for name, (_, _, meaning) in TILE_EVENTS.items()
    ),
)
