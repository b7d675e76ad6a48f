import pytest

from support.foreign_logs import notes, read
from support.tool_logs import SAMPLES, times, without

LOG = SAMPLES["dory.log"]


def test_the_total_holds_the_wait_and_a_mac_is_two_operations():
    profile = read(LOG * 2)
    assert (profile.duration, profile.layers[0].scope.operations) == (632169, 3686400)
    assert [(run.errors, run.checked) for run in profile.runs] == [(0, 4)] * 2


def test_a_failed_checksum_is_a_wrong_output():
    assert (
        read(LOG.replace("Checksum OK", "Checksum Failed: true [1] vs. calculated [2]", 1)).runs[0].errors
        == 1
    )


@pytest.mark.parametrize("core", ["[0]", ""])
def test_the_older_form(core):
    rows = "".join(
        f"{core} Layer {at:<3}: num_cycles: {cycles:<11}, MACs: {900:<11}, "
        f"MAC/cycle: {900 / cycles:<8f}, n. of Cores: 8\n"
        for at, cycles in enumerate((700, 300))
    )
    profile = read(rows + "\n[0] : num_cycles: 1000\n[0] : MACs: 1800\n[0] : MAC/cycle: 1.800000\n")
    assert (times(profile), profile.duration, profile.complete) == (
        [("Layer 0", 700), ("Layer 1", 300)],
        1000,
        True,
    )


def test_only_a_total():
    profile = read(LOG[LOG.index("Final") :])
    assert (profile.duration, profile.complete, "--perf_layer" in profile.absent["layers"]) == (
        632169,
        True,
        True,
    )


@pytest.mark.parametrize(
    ("text", "loss"),
    [
        (LOG[LOG.index("Pooling1") :], "1 layer is missing, of 4"),
        (LOG[: LOG.index("IO wait")], "no whole `Final`"),
        (without(LOG, "Pooling1"), "lost its title"),
        (LOG.replace("188420", "183420"), "disagrees with its MACs"),
        (LOG.replace("20114", "20714"), "but the blocks add to"),
    ],
    ids=["first block", "cut", "title", "ratio", "sum"],
)
def test_damage(text, loss):
    assert loss in notes(read(text), "loss")
