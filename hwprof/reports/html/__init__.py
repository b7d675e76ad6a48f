"""One HTML file that needs no network: the page, its data, and plotly.js."""

from importlib.resources import files

import attrs
import jinja2
from plotly.offline import get_plotlyjs

from hwprof.model.version import __version__
from hwprof.reports.groupings import operator_tables
from hwprof.reports.html.data import page_data
from hwprof.reports.report import Report
from hwprof.reports.wording import NAMED_LAYERS, advice, note_text, summary, title

#: A finding shows NAMED_LAYERS at first, and up to this many when it is opened.
_LISTED_LAYERS = 50


def render(report: Report) -> str:
    """Return the page. Names reach it only as escaped text, or as JSON that the scripts set as text."""

    def asset(name: str) -> str:
        return files(__name__).joinpath(name).read_text("utf-8")

    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    programs = [
        {
            "title": title(program),
            "summary": summary(program),
            "findings": [
                attrs.asdict(advice(program, finding, _LISTED_LAYERS)) for finding in report.findings(program)
            ],
            "operators": next(operator_tables(report, program)),
            "data": page_data(report, program),
        }
        for program in report.programs
    ]
    return environment.from_string(asset("page.html")).render(
        programs=programs,
        notes=[(note.level, note_text(note)) for note in report.notes],
        style=asset("page.css"),
        scripts=[get_plotlyjs(), *map(asset, ("table.js", "charts.js", "timeline.js", "page.js"))],
        named=NAMED_LAYERS,
        version=__version__,
    )
