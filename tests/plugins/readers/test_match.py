from support.foreign_logs import notes, read
from support.tool_logs import SAMPLES, times, without

LOG = SAMPLES["match.log"]
PROGRESS = "".join(
    f"[wake GRAPH] {kind} node wake_node_{at} done, took {ms:f}ms\n"
    for at, (kind, ms) in enumerate([("MATCH", 0.379), ("MATCH", 0.989), ("TVM", 0.02)])
)


def test_progress_lines_repeat_the_summary_and_count_its_rows():
    profile = read((PROGRESS + LOG) * 2)
    assert (times(profile), len(profile.runs)) == (times(read(LOG)), 2)
    assert "1 layer is missing, of 3" in notes(read(PROGRESS + without(LOG, "softmax")), "loss")


def test_progress_lines_alone_are_in_time():
    profile = read(PROGRESS * 2)
    assert ([n for _, n in times(profile)], profile.unit, len(profile.runs)) == (
        [379000, 989000, 20000],
        "ns",
        2,
    )


def test_transfers_are_named_but_are_no_layers():
    assert "731,004 cycles" in notes(read(LOG), "info")
