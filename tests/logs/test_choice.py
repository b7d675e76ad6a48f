import attrs
import pytest

from hwprof import LogError
from hwprof.logs.parsing import parse
from hwprof.logs.reading import to_log
from support.foreign_logs import LOGS, REGISTRY, harness, notes, read
from support.tool_logs import SAMPLES

OLD_TFLM = SAMPLES["tflm_2020_cycles.log"]


def read_as(text, reader):
    return parse(REGISTRY, attrs.evolve(to_log(text.encode()), reader=reader))


@pytest.mark.parametrize(
    ("text", "chosen", "other"),
    [
        (OLD_TFLM, "tflm-2020", "deeploy-untiled"),
        (harness("ADD took 70 cycles \nMUL took 90 cycles \n", 900), "deeploy-untiled", "tflm-2020"),
        ("conv took 5 cycles\nADD took 7 cycles\npool took 9 cycles\n", "deeploy-untiled", "tflm-2020"),
    ],
    ids=["operators", "harness", "names"],
)
def test_two_readings_of_the_same_lines_are_named_and_either_can_be_chosen(text, chosen, other):
    assert f"is read as {chosen}, but could be {other}; choose with --reader" in notes(read(text), "warning")
    for source in (chosen, other):
        profile = read_as(text, source.partition("-")[0])
        assert (profile.source, "could be" in notes(profile, "warning")) == (source, False)


def test_a_reader_can_be_chosen_for_lines_that_it_would_not_claim():
    text = "my-op took 50 cycles\nmy-other-op took 7 cycles\n"
    assert (read(text).unit, read_as(text, "TFLM").unit) == ("cycles", "ticks")


def test_two_formats_of_one_plugin_are_both_seen():
    text = SAMPLES["dory.log"] + SAMPLES["match.log"]
    assert "read it with --reader match" in notes(read(text), "warning")
    assert len(read_as(text, "match").layers) == 3


def test_a_format_that_is_not_there_is_refused_with_those_that_are():
    with pytest.raises(LogError, match="no log in the format 'vela'; it can be read as autotiler"):
        read_as(LOGS["autotiler"], "vela")
