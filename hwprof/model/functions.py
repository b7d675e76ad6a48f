"""Where inside a scope the time went."""

import attrs


@attrs.frozen
class Frame:
    """A function, and the source line that ran in it if that is known."""

    function: str
    file: str | None = None
    line: int | None = None
    #: The compiler placed it inside the frame before it.
    inlined: bool = False


@attrs.frozen(kw_only=True)
class FunctionTime:
    """What one call stack took by itself, without its callees, in the profile's unit."""

    #: The id of the scope that it ran in; None outside every scope.
    scope: int | None = None
    core: int | None = None
    #: From the outermost caller inwards.
    stack: tuple[Frame, ...]
    duration: int
    #: The part of `duration` that the core slept.
    sleep: int | None = None
    instructions: int | None = None
    #: If `duration` is estimated by sampling, how many samples it rests on.
    samples: int | None = None
