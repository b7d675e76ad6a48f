"""A profile as a pandas table."""

from typing import TYPE_CHECKING

import numpy as np

from hwprof.errors import HwprofError
from hwprof.model.profile import Profile
from hwprof.model.scope import Kind
from hwprof.model.spans import STRUCTURE

if TYPE_CHECKING:
    import pandas


def to_dataframe(profile: Profile) -> "pandas.DataFrame":
    """Return one row for each span. The `parent` column holds positions in the same table."""
    try:
        import pandas
    except ImportError as error:
        raise HwprofError("a DataFrame needs pandas: pip install pandas") from error

    layers: list[str | None] = []
    for scope in profile.scopes:
        above = None if scope.parent is None else layers[scope.parent]
        layers.append(scope.name if scope.kind is Kind.LAYER else above)
    labels = {
        "name": [scope.name for scope in profile.scopes],
        "kind": [scope.kind.value for scope in profile.scopes],
        "layer": layers,
        "op": [scope.op for scope in profile.scopes],
        "level": [scope.level for scope in profile.scopes],
    }
    spans = profile.spans
    table = pandas.DataFrame({name: np.array(texts, object)[spans.scope] for name, texts in labels.items()})
    for name in (*STRUCTURE, *spans.values):
        table[name] = pandas.arrays.IntegerArray(spans.column(name), spans.column(name) < 0, copy=True)
    table["unit"] = profile.unit
    return table
