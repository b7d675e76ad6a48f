"""Dividing the memory budgets among the recorder's buffers."""

import itertools
from collections.abc import Sequence

import attrs

from hwprof.model import Kind, Plan, Port, Scope
from hwprof.model.errors import OptionError
from hwprof.model.released import BULK_BUDGET
from hwprof.planning.marks import runs_once
from hwprof.recorder.fixed import LEAST_WINDOW, Fixed

#: Two pointers, on any machine.
_CURSOR_BYTES = 16
#: The most that a compiler pads a structure to.
_ALIGNMENT = 8
#: A port's own variables, such as a timer's saved setting.
_PORT_BYTES = 8
_TILE_RECORD_WORDS = 4
#: The cursor, and room for the events that time the probes.
_LEAST_FRONT_WORDS = 22


@attrs.frozen(kw_only=True)
class Layout:
    """Sizes of the recorder's buffers. The byte counts are upper bounds on all its static memory."""

    word_bytes: int
    #: One for each core that can record a kernel; 0 without kernel scopes.
    lanes: int
    fast_bytes: int
    bulk_bytes: int
    master_words: int = 0
    lane_words: int = 0
    #: A lane that holds more than this asks the master to empty it.
    lane_full: int = 0
    store_words: int = 0
    #: In summary mode, each scope's first slot, then the spare one.
    first_slots: tuple[int, ...] = ()
    fixed: Fixed = attrs.Factory(Fixed)


def executions(scopes: Sequence[Scope]) -> list[int]:
    """Return how often each generated scope runs in an inference (on one core), as far as is known."""
    counts: list[int] = []
    for scope in scopes:
        inherited = 1 if scope.parent is None else counts[scope.parent]
        counts.append(inherited if scope.repeats is None else scope.repeats)
    return counts


def lay_out(plan: Plan, port: Port, extra_bytes: int, fixed: Fixed) -> Layout:
    """Fit the buffers into the budgets, or raise an OptionError that gives the smallest that works."""
    platform, options = plan.platform, plan.options
    word = 4 if max([platform.clock_bits, *(counter.bits for counter in plan.counters)]) <= 32 else 8
    lanes = platform.cores + port.controller if any(s.kind is Kind.KERNEL for s in plan.scopes) else 0
    fast = platform.fast_bytes * (4 if lanes else 1) if options.fast_bytes is None else options.fast_bytes
    bulk = platform.bulk_bytes if options.bulk_bytes is None else options.bulk_bytes
    manual = any(scope.manual for scope in plan.scopes)
    state = (
        _round_up(4 * (9 + 5 * manual + lanes + len(plan.counters)), word)
        + (9 + 4 * manual) * word
        + _PORT_BYTES
        + extra_bytes
    )
    if not port.fast_section:
        fast = 0
    base = Layout(word_bytes=word, lanes=lanes, fast_bytes=fast, bulk_bytes=bulk)
    if options.summary is None:
        layout = _with_fixed_places(plan, base, state, fixed) or _trace(plan, base, state)
    else:
        layout = _summary(plan, base, state)
    if options.bulk_bytes is not None and layout.bulk_bytes > bulk:
        raise OptionError(
            f"{BULK_BUDGET}={bulk} is too small: with {fast} bytes of fast memory, "
            f"these scopes and counters need {layout.bulk_bytes}"
        )
    return layout


def _with_fixed_places(plan: Plan, budget: Layout, state: int, fixed: Fixed) -> Layout | None:
    """Give their window what the loops leave of fast memory, or half; None if the budgets are too tight."""
    word = budget.word_bytes
    loops = _words_per_run(plan, 2, fixed=True)[0] + _LEAST_FRONT_WORDS
    words = budget.fast_bytes // word
    window = min(len(fixed.marks) + 1, max(words - loops, words // 2)) // 2 * 2  # even, to need no padding
    if not fixed.marks or window < min(len(fixed.marks), LEAST_WINDOW) or words - window < _LEAST_FRONT_WORDS:
        return None
    fixed = fixed.in_windows(window)
    state += 8 + (5 + fixed.tape) * word
    if state > budget.bulk_bytes // 2:
        return None
    rest = _trace(
        plan, attrs.evolve(budget, fast_bytes=budget.fast_bytes - window * word, fixed=fixed), state
    )
    return attrs.evolve(rest, fast_bytes=rest.fast_bytes + window * word)


def _trace(plan: Plan, budget: Layout, state: int) -> Layout:
    word, lanes = budget.word_bytes, budget.lanes
    event = 2 + len(plan.counters)
    pair = 2 * event
    least_master = 3 * max(event, _TILE_RECORD_WORDS)
    least = least_master + lanes * (2 + pair)
    head = _CURSOR_BYTES + 2 * word
    in_fast = budget.fast_bytes >= _round_up(head + least * word, _ALIGNMENT)
    room = budget.fast_bytes if in_fast else budget.bulk_bytes - state
    words = max(least, (room - room % _ALIGNMENT - head) // word)

    manual = any(scope.manual for scope in plan.scopes)
    master_need, lane_need = _words_per_run(plan, event, fixed=bool(budget.fixed.marks))
    # Each fork gives every core two events, and the master about four.
    pairs = max(1, min(words - least_master, words * lanes // (lanes + 2)) // max(lanes, 1) - 2) // pair
    pairs = max(1, pairs if manual else min(pairs, lane_need // pair + 1))
    lane_words = pairs * pair
    all_lanes = lanes * (2 + lane_words)
    master_words = words - all_lanes
    if not manual:
        master_words = min(master_words, max(master_need, 2) + least_master)
    front = _round_up(head + (master_words + all_lanes) * word, _ALIGNMENT)

    store = 0
    if in_fast:  # otherwise a copy would gain nothing
        store = max(0, budget.bulk_bytes - state) // word
        if not manual:
            lane_copies = lane_need // lane_words if lanes else 0
            usable = max(1, master_words - max(event, _TILE_RECORD_WORDS) - 2 * event)
            copies = lane_copies + master_need // usable
            store = min(store, copies * (1 + event + all_lanes) + master_need if copies else 0)
        if store <= all_lanes + least_master:
            store = 0
    return attrs.evolve(
        budget,
        fast_bytes=front if in_fast else 0,
        bulk_bytes=state + store * word + (0 if in_fast else front),
        master_words=master_words,
        lane_words=lane_words,
        lane_full=0 if manual else lane_words - event,  # by hand, one fork can hold any number of events
        store_words=store,
    )


def _words_per_run(plan: Plan, event: int, *, fixed: bool) -> tuple[int, int]:
    """Estimate the master's words, and one core's. Too low an estimate only costs a pause."""
    master = lane = 0
    for scope, count in zip(plan.scopes, executions(plan.scopes), strict=True):
        if scope.kind is Kind.KERNEL:
            lane += count * 2 * event
        elif fixed and runs_once(plan.scopes, scope):
            continue
        elif scope.inline and scope.parent is not None:
            master += count * _TILE_RECORD_WORDS
        elif not scope.parent or not plan.scopes[scope.parent].inline:
            master += count * (2 - scope.shared_begin - scope.shared_end) * event
    return master, lane


def _summary(plan: Plan, budget: Layout, state: int) -> Layout:
    sizes = (budget.lanes if scope.kind is Kind.KERNEL else 1 for scope in plan.scopes)
    first_slots = tuple(itertools.accumulate(sizes, initial=0))
    word, manual = budget.word_bytes, any(scope.manual for scope in plan.scopes)
    slot = 48 + 8 * manual + len(plan.counters) * (8 + word)
    table = (first_slots[-1] + 1) * _round_up(slot, 8) + (1 + budget.lanes) * (16 + 2 * word)
    state += 4
    fast = table if table <= budget.fast_bytes else 0
    return attrs.evolve(budget, fast_bytes=fast, bulk_bytes=state + table - fast, first_slots=first_slots)


def _round_up(size: int, multiple: int) -> int:
    return -(-size // multiple) * multiple
