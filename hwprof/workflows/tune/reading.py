"""From a run's profile to what the search learns from it."""

import contextlib

from hwprof.analysis.aggregate.program import Breakdown
from hwprof.analysis.aggregate.selection import split_programs, without_probe_cost
from hwprof.analysis.compare.checksums import layer_checksums
from hwprof.model import Kind, Outcome, Profile
from hwprof.model.errors import OptionError
from hwprof.workflows.tune.runs import Run
from hwprof.workflows.tune.trials import Timing, Trial, key_of


class Reader:
    """Judges runs against the `survey`, which has probes and the compiler's own choices."""

    def __init__(self, survey: Run) -> None:
        self._own = {layer.name: key_of(layer.chosen.knobs) for layer in survey.generations[0].layers}
        self._checksums = _checksums(survey.profile())

    def trial(self, run: Run) -> Trial:
        """Reduce a run with probes."""
        profile, failure = run.profile(), run.failure
        generation = run.generations[0] if run.generations else None
        if generation:
            choices = {layer.name: key_of(layer.chosen.knobs) for layer in generation.layers}
        else:
            choices = {name: key_of(wanted[0]) for name, wanted in run.request.steering.choices.items()}
        changed = {name for name, key in choices.items() if key != self._own.get(name)}

        sound, culprit = [], None
        for name, checksum in _checksums(profile).items():
            if checksum == self._checksums.get(name):
                sound.append(name)
            elif name in self._checksums:
                culprit = name
                break
        if culprit in changed:  # the final check can miss it, if later layers round it away
            failure = "the layer's outputs differ from the original's"
        elif failure and profile and not culprit:
            stopped = (
                name for note in profile.notes if note.kind is Outcome.STOPPED for name in note.subjects[::-1]
            )
            culprit = next((name for name in stopped if name in choices), None)
        culprit = culprit or (generation.failed_in if generation else None)
        if failure and culprit not in changed:
            # An unchanged layer was the victim of another, which wrote where it should not.
            culprit, sound = None, []
        return Trial(
            number=run.point.number,
            choices=choices,
            timings=_timings(profile) if profile else {},
            refused=tuple(
                (layer.name, key_of(knobs))
                for layer in (generation.layers if generation else ())
                for knobs, _ in layer.refused
            ),
            failure=failure,
            culprit=culprit if failure else None,
            sound=frozenset(sound),
        )


def _checksums(profile: Profile | None) -> dict[str, int]:
    return (
        {scope.name: value for scope, value in layer_checksums(profile)} if profile and profile.runs else {}
    )


def _timings(profile: Profile) -> dict[str, Timing]:
    """Probes cost more where there are more tiles, which must not count against a choice."""
    with contextlib.suppress(OptionError):
        profile = without_probe_cost(profile)
    return {
        layer.scope.name: Timing(
            duration=figures.duration,
            kernel=figures.kernel,
            waiting=figures.waiting,
            tiles=figures.tiles,
            balance=figures.balance,
            cores=len(figures.cores) or None,
        )
        for layer in Breakdown(split_programs(profile)[0]).layers
        if layer.scope.kind is Kind.LAYER and (figures := layer.figures).duration
    }
