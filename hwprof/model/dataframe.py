"""A profile as a pandas table."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from hwprof.model.errors import HwprofError
from hwprof.model.scope import Kind, Scope
from hwprof.model.spans import STRUCTURE, Spans

if TYPE_CHECKING:
    import pandas


def to_dataframe(scopes: Sequence[Scope], spans: Spans, unit: str) -> "pandas.DataFrame":
    """Return one row for each span. The `parent` column holds positions in the same table."""
    try:
        import pandas
    except ImportError as error:
        raise HwprofError("a DataFrame needs pandas: pip install pandas") from error

    layers: list[str | None] = []
    for scope in scopes:
        above = None if scope.parent is None else layers[scope.parent]
        layers.append(scope.name if scope.kind is Kind.LAYER else above)
    labels = {
        "name": [scope.name for scope in scopes],
        "kind": [scope.kind.value for scope in scopes],
        "layer": layers,
        "op": [scope.op for scope in scopes],
        "level": [scope.level for scope in scopes],
    }
    table = pandas.DataFrame({name: np.array(texts, object)[spans.scope] for name, texts in labels.items()})
    for name in (*STRUCTURE, *spans.values):
        table[name] = pandas.arrays.IntegerArray(spans.column(name), spans.column(name) < 0, copy=True)
    table["unit"] = unit
    return table
