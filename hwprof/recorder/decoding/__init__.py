"""The decoder of the recorder's own log. docs/formats.md describes the format."""

import attrs

from hwprof.model import Log, Plan, Profile, concatenate
from hwprof.model.errors import LogError
from hwprof.recorder.decoding.lines import Lines, scan
from hwprof.recorder.decoding.runs import Program, sort_runs
from hwprof.recorder.decoding.summary import decode_summary
from hwprof.recorder.decoding.trace import decode_trace
from hwprof.recorder.decoding.validity import withdraw_invalid
from hwprof.recorder.diagnostics.decoding import add_diagnostics
from hwprof.recorder.diagnostics.lines import Printed


def decode(log: Log, plan: Plan | None) -> Profile | None:
    """Return all that is intact, or None if the log has none of the recorder's lines."""
    lines = scan(log)
    if lines is None:
        return None
    programs, losses = sort_runs(log, lines, plan)
    profiles = [
        _decode(log, lines, program, plan)
        for program in programs
        if any(len(r.data) + len(r.extra) for r in program.runs)
    ]
    if not profiles:
        raise LogError(losses[0].text if losses else f"{log.name}: hwprof's log holds no measurements")
    profile = concatenate(profiles)
    return attrs.evolve(profile, notes=(*losses, *profile.notes))


def _decode(log: Log, lines: Lines, program: Program, given: Plan | None) -> Profile:
    plan = program.header.plan
    build = given if given and given.allocation_id == program.header.allocation_id else plan
    if plan.options.summary is None:
        profile = decode_trace(log, lines, program.runs, plan)
    else:
        profile = concatenate([decode_summary(log, lines, run, plan) for run in program.runs])
    memory = plan.memory
    if memory and (uses := [run.memory_use for run in program.runs if run.memory_use]):
        reserved, capacity = max(uses)
        memory = (
            attrs.evolve(memory[0], reserved_bytes=reserved, capacity_bytes=capacity or None),
            *memory[1:],
        )
    printed = [
        Printed([lines.payload(line) for line in run.extra.tolist()], run.unbroken, run.cores is not None)
        for run in program.runs
    ]
    return attrs.evolve(
        add_diagnostics(withdraw_invalid(profile, plan, program.runs), plan, printed),
        unit=plan.platform.unit,
        target=plan.platform.name,
        options=plan.options,
        memory=memory,
        allocations=build.allocations,
        schedule=build.schedule,
        allocation_id=program.header.allocation_id,
        tool_version=program.header.tool_version,
    )
