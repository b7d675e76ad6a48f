"""The application's own check of its outputs, in words."""

from collections.abc import Iterator

from hwprof.model import Note, Outcome, Profile


def wrong_outputs(profile: Profile) -> str | None:
    """Say so if the check failed in any run, with the count of the worst."""
    failed = [number for number, run in enumerate(profile.runs) if run.errors]
    if not failed:
        return None
    number = max(failed, key=lambda number: profile.runs[number].errors or 0)
    worst = profile.runs[number]
    others = f" and {len(failed) - 1:,} more" if len(failed) > 1 else ""
    where = f" (run {number}{others})" if len(profile.runs) > 1 else ""
    return f"{worst.errors:,}{f' of {worst.checked:,}' if worst.checked else ''} outputs were wrong{where}"


def outputs_note(profile: Profile) -> Iterator[Note]:
    """Yield the warning about wrong outputs, if there were any."""
    if wrong := wrong_outputs(profile):
        yield Note(f"{wrong}, so these are the times of a faulty run", kind=Outcome.WRONG_OUTPUTS)
