"""The report for a terminal."""

from hwprof.diagnostics import printable
from hwprof.reports.records import records
from hwprof.reports.report import Report


def render(report: Report) -> str:
    """Return each program's total and rows, then the notes."""
    lines = []
    for program in report.programs:
        for row in [
            {"name": "network", "duration": program.root.figures.duration},
            *records(report, program, report.view.by),
        ]:
            duration = "lost" if row["duration"] is None else f"{row['duration']:,}"
            lines.append(f"{printable(row['name']):<50}{duration:>16} {report.profile.unit}")
    lines += [printable(f"{note.level}: {note.text}") for note in report.notes]
    return "\n".join(lines) + "\n"
