"""The C of the optional abilities that a plan asks for."""

import attrs
import jinja2

from hwprof.model import Plan, Port
from hwprof.model.errors import OptionError
from hwprof.planning.marks import idle_mark


@attrs.frozen
class Extension:
    """C for every file with probes, C to follow the recorder's own, and the static memory that it takes."""

    declarations: str
    definitions: str
    bulk_bytes: int


def extension(plan: Plan, port: Port) -> Extension:
    """Return it, or raise an OptionError that names what the port lacks."""
    options = plan.options
    if options.marker and not port.marker:
        raise OptionError(f"marker needs a pin, and the port of {plan.platform.name!r} drives none")
    if options.sample and not port.sampler:
        raise OptionError(f"sample needs a timer interrupt, and the port of {plan.platform.name!r} has none")
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "c"),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    facts = {"options": options, "port": port, "idle": idle_mark(plan.scopes)}
    declarations, definitions = (
        templates.get_template(f"{name}.h.jinja").render(facts) for name in ("declarations", "definitions")
    )
    return Extension(declarations, definitions, 0)
