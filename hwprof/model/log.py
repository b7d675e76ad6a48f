"""A target's output, as parsers see it."""

import attrs


@attrs.frozen
class Log:
    """Text with `\\n` line ends and no colour codes. Lines keep their numbers and any prefixes."""

    text: str
    #: The file's name, for messages.
    name: str = "<log>"
    #: The platform's name if the user gave one, for formats that do not say.
    target: str | None = None
