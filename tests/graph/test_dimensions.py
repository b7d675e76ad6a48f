import pytest

from hwprof import ModelError, OptionError
from hwprof.graph.dimensions import require_static_inputs, with_dimensions
from hwprof.graph.snapshot import snapshot
from support.onnx_models import chain


def test_named_unnamed_and_negative_dimensions_take_sizes_in_a_copy():
    model = chain(["a"], ["batch size", None, -1, 5])
    fixed = with_dimensions(model, {"batch size": 2, "x:1": 3, "x:2": 4})
    require_static_inputs(fixed)
    assert snapshot(fixed).nodes[0].output_shapes == ((2, 3, 4, 5),)
    with pytest.raises(ModelError, match=r"--dim 'batch size=1' --dim x:1=1 --dim x:2=1$"):
        require_static_inputs(model)


def test_a_misspelt_dimension_gets_the_nearest():
    with pytest.raises(OptionError, match="did you mean 'batch'"):
        with_dimensions(chain(["a"], ["batch"]), {"bacth": 1})
