"""Setting up a tiler's model with some layers' buffers replaced."""

from collections.abc import Callable, Container, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import attrs

from hwprof_deeploy.tuning.layer import TiledLayer


@attrs.frozen
class Problem:
    """The arguments of `Tiler.setupModel`, by Deeploy's names."""

    ctxt: Any
    schedule: Any
    layerBinding: Any
    targetMemoryLevelMapping: Any

    def set_up(
        self,
        tiler: Any,
        setup: Callable[..., Any],
        doubled: Mapping[str, Container[str]],
        enlarged: Mapping[str, Mapping[str, int]],
    ) -> Any:
        """Call `setup`. The layers in `doubled` have two buffers for just those memories, and no hints.

        Deeploy keeps a performance hint unless it fails at once, so one can rule out a tile that fits.
        `enlarged` gives the elements of some buffers, by layer and tensor.
        """
        from Deeploy.DeeployTypes import TransientBuffer
        from Deeploy.TilingExtension.TilerModel import PerformanceHint

        usual, geometry, names = tiler.multiBufferStrategy, tiler._setupGeometricConstraints, self._names()

        def buffers(model: Any, context: Any, pattern: Any, path: list[str], hop: str, tensor: str) -> Any:
            if pattern[0].name not in doubled:
                return usual(model, context, pattern, path, hop, tensor)
            twice = path[path.index(hop) - 1] in doubled[pattern[0].name]
            return 2 if twice and not isinstance(context.lookup(tensor), TransientBuffer) else 1

        def constrain(model: Any, *arguments: Any) -> Any:
            add = model.addConstraint

            def add_unless_hint(constraint: Any, memoryLevel: Any = None, strategy: Any = None) -> None:
                if not (isinstance(strategy, PerformanceHint) and names[model.copyIdx] in doubled):
                    add(constraint, memoryLevel, strategy)

            # Deeploy ties a buffer's size to its tile only if it finds no such variable.
            for layer, sizes in enlarged.items():
                for tensor, count in sizes.items():
                    model.addVariable(f"{tensor}_num_elements", count, count, names.index(layer))
            with _replaced(model, addConstraint=add_unless_hint):
                return geometry(model, *arguments)

        with _replaced(tiler, multiBufferStrategy=buffers, _setupGeometricConstraints=constrain):
            return setup(self.ctxt, self.schedule, self.layerBinding, self.targetMemoryLevelMapping)

    def layers(self, tiler: Any) -> list[TiledLayer]:
        """Return the layers of a tiler that is set up, in order."""
        return [
            TiledLayer(index, self.layerBinding[name], self.ctxt, pattern.nodeConstraints[0])
            for index, (name, pattern) in enumerate(
                zip(self._names(), tiler.symbolicMemoryConstraints, strict=True)
            )
            if name in self.layerBinding
        ]

    def _names(self) -> list[str | None]:
        """Deeploy generates code only for patterns of one node."""
        patterns = (entry if isinstance(entry, list | tuple) else [entry] for entry in self.schedule)
        return [pattern[0].name if len(pattern) == 1 else None for pattern in patterns]


@contextmanager
def _replaced(owner: Any, **methods: Any) -> Iterator[None]:
    before = {name: method for name, method in vars(owner).items() if name in methods}
    vars(owner).update(methods)
    try:
        yield
    finally:
        for name in methods:
            delattr(owner, name)
        vars(owner).update(before)
