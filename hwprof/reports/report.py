"""What every renderer is given: a profile, its analysis, and what the user asked to see."""

import attrs

from hwprof.analysis.aggregate.program import Breakdown, Entry, matches
from hwprof.analysis.aggregate.selection import split_programs, without_probe_cost
from hwprof.analysis.checks.caveats import caveats
from hwprof.analysis.findings.ranking import Finding, findings
from hwprof.model import Note, Profile
from hwprof.model.errors import OptionError
from hwprof.plugin.builtins import installed
from hwprof.plugin.registry import Registry


@attrs.frozen(kw_only=True)
class View:
    """The choices that shape a report."""

    by: str = "layer"
    #: How many rows to keep, the longest ones; 0 for all, and None for the format's default.
    top: int | None = None
    #: How many levels of the tree to open below the network; None for the default.
    depth: int | None = None
    #: Shell-style patterns on the names, operators and source nodes of layers.
    only: tuple[str, ...] = ()
    corrected: bool = False
    width: int = 80
    colour: bool = False


class Report:
    """A profile, analysed program by program. `profile` keeps the raw figures."""

    def __init__(self, profile: Profile, view: View | None = None, registry: Registry | None = None) -> None:
        self.registry = registry or installed()
        self.profile = profile
        self.view = view or View()
        shown = without_probe_cost(profile) if self.view.corrected else profile
        self.programs = [Breakdown(program) for program in split_programs(shown)]
        self.notes = caveats(profile, self.programs)
        if self.view.corrected:
            self.notes.append(
                Note("durations are corrected: the probes' measured cost is subtracted", "info")
            )
        if self.view.only and not any(self.layers(program) for program in self.programs):
            raise OptionError(
                f"--only {' '.join(self.view.only)} matches no layer, operator or source node; "
                "patterns match whole names, with * and ? as wildcards"
            )

    def layers(self, program: Breakdown) -> list[Entry]:
        """Return the layers and regions of `program` that the view selects."""
        only = self.view.only
        return [layer for layer in program.layers if not only or matches(layer.scope, only)]

    def findings(self, program: Breakdown) -> list[Finding]:
        """Return what to fix in the selected layers, the most time at stake first."""
        return findings(program, self.layers(program), self.registry)
