"""One module for each output format. Each has `render(report) -> str` and does no measuring."""

import importlib

from hwprof.reports.report import Report, View

#: Each format's module here.
FORMATS = {
    "tree": "terminal",
    "csv": "csv",
    "json": "json",
    "markdown": "markdown",
    "html": "html",
    "perfetto": "perfetto",
}

__all__ = ["FORMATS", "Report", "View", "render"]


def render(report: Report, format: str) -> str:
    """Return the report in one of FORMATS, importing only what that format needs."""
    text: str = importlib.import_module(f"{__name__}.{FORMATS[format]}").render(report)
    return text
