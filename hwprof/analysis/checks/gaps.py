"""What a reader would look for and the source did not measure, and how to get it."""

from hwprof.analysis.aggregate.program import Breakdown

#: The subjects of `Profile.absent` that are whole parts of a report, with the findings that need each.
FINDINGS_NEED = {
    "layers": "anything inside the network",
    "waits": "transfers and tiles",
    "cores": "the cores' balance and stalls",
}


def gaps(program: Breakdown) -> dict[str, str]:
    """Return the reader's reasons, and those that follow from the choice of probes, by subject."""
    profile, whole = program.profile, program.root.figures
    found = dict(profile.absent)
    if profile.options is None or profile.source != "hwprof":
        return found
    scopes = profile.options.scopes
    # Only where data moves between memories are there tiles, and forks inside them, to ask for.
    tiled = bool(program.levels) or len(profile.memory) > 1
    if not program.layers and "layer" not in scopes:
        found.setdefault("layers", "only the whole network had probes; record it with `--scopes all`")
    elif tiled and whole.duration is not None:
        missing = {"waits": "tile", "cores": "kernel"}
        missing = {subject: scope for subject, scope in missing.items() if scope not in scopes}
        for subject in missing:
            what = " and ".join(f"{scope}s" for scope in missing.values())
            found.setdefault(subject, f"the {what} had no probes; record it with `--scopes all`")
    return found


def unchecked(program: Breakdown) -> list[str]:
    """Name what no finding can be about, since it was not measured."""
    missing = set(gaps(program))
    if "cores" in missing and program.root.figures.waiting is None:
        missing.add("waits")
    if "layers" in missing:
        missing = {"layers"}
    return [words for subject, words in FINDINGS_NEED.items() if subject in missing]
