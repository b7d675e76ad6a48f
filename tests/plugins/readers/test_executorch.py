import pytest

from support.foreign_logs import notes, read
from support.tool_logs import SAMPLES, times, without

TABLE, PASTE = SAMPLES["executorch_inspector.txt"], SAMPLES["executorch_delegate_units.md"]


def saved(*rows, unit=" (ms)", delimiter="\t"):
    lines = [["", "event_block_name", "event_name", f"p50{unit}", f"avg{unit}", "op_types"]]
    lines += [[str(at), "Execute", name, str(n), str(n * 2), "[]"] for at, (name, n) in enumerate(rows)]
    return "".join(delimiter.join(line) + "\n" for line in lines)


@pytest.mark.parametrize("delimiter", ["\t", ",", " | ", "   "])
@pytest.mark.parametrize(("unit", "scale", "stored"), [("us", 1000, "ns"), ("cycles", 1, "cycles")])
def test_saved_tables_give_their_medians(delimiter, unit, scale, stored):
    rows = ("native_call_add.out", 40), ("OPERATOR_CALL", 42), ("Method::execute", 50)
    profile = read(saved(*rows, unit=f" ({unit})", delimiter=delimiter))
    assert times(profile) == [("native_call_add.out", 40 * scale)]
    assert (profile.duration, profile.unit, profile.complete) == (50 * scale, stored, True)


def test_a_header_with_no_unit_gives_no_nanoseconds():
    profile = read(saved(("native_call_add.out", 0.4), ("Method::execute", 0.5), unit=""))
    assert (profile.unit, "names no unit" in notes(profile, "warning")) == ("ticks", True)


@pytest.mark.parametrize(
    "inner",
    [[], [("conv (cycles)", 1900000)], [("run", 1.9), ("run/copy", 1.2)], [("conv", 77000)]],
    ids=["none", "cycles", "nested", "unknown unit"],
)
def test_a_delegate_whose_rows_do_not_fit_is_one_layer(inner):
    profile = read(saved(*inner, ("DELEGATE_CALL", 2), ("Method::execute", 2.1)))
    assert times(profile) == [("DELEGATE_CALL", 2000000)]


def test_a_delegate_s_rows_in_the_header_s_unit():
    profile = read(saved(("Add (ND, F32) #1", 1.5), ("DELEGATE_CALL", 2), ("Method::execute", 2.1)))
    assert (times(profile), "delegate" in notes(profile, "warning")) == (
        [("Add (ND, F32) #1", 1500000)],
        False,
    )


@pytest.mark.parametrize(
    ("text", "loss"),
    [
        (without(TABLE, "relu"), "row 4 follows row 2"),
        (without(TABLE, "Method::execute"), "no `Method::execute` follows"),
        (TABLE.replace("5.27  │      5.27 ", "5.27  │      9.27 ", 1), "out of order"),
        (PASTE.replace("| 260000", "| 960000"), "raw figure"),
    ],
    ids=["row", "total", "percentile", "raw"],
)
def test_damage(text, loss):
    assert loss in notes(read(text), "loss")
