import csv
import io
import re

import pytest

import hwprof
from support.power import IDLE_MW, LAYERS, VOLTS, energies
from support.recorder import compile_program, network_code, tiled_build


def check(bench, profile):
    truth = bench.truth
    del truth["e"]
    assert energies(profile) == pytest.approx(truth, rel=0.02)


@pytest.mark.parametrize("seed", range(5))
def test_a_marker_finds_any_start_and_drift(bench, seed):
    bench.drift, bench.start = bench.random.uniform([-0.02, 0.002], [0.02, 0.03], (5, 2))[seed]
    profile = bench.load(bench.write())
    check(bench, profile)
    assert profile.power.idle_mw == pytest.approx(IDLE_MW, rel=0.02)
    assert [note.subjects for note in profile.notes if "too short" in note.text] == [("energy_uj", "e")]


def test_an_offset_finds_the_drift_and_a_wrong_one_is_refused(bench):
    bench.marker = False
    trace = bench.write("time (s),power (W)", "{t:.6f},{w:.7f}")
    check(bench, bench.load(trace, power_offset=bench.start))
    with pytest.raises(hwprof.LogError, match=r"fits them better from about 0\.012"):
        bench.load(trace, power_offset=0.02)
    with pytest.raises(hwprof.LogError, match="nothing says where the network ran"):
        bench.load(trace)


def test_the_trace_of_another_run_is_refused(bench):
    bench.drift = 0.2
    with pytest.raises(hwprof.LogError, match="cannot be aligned"):
        bench.load(bench.write())


@pytest.mark.parametrize(
    ("header", "row", "inputs"),
    [
        ("Timestamp(ms),Current(uA),D0-D7", "{ms:.2f},{ua:.3f},{m:d}0000000", {"power_volts": VOLTS}),
        ("#time,JS220-1.i,JS220-1.v,JS220-1.0", "{t:.6f},{a:.8f},1.8,{m:d}", {}),
        ("x,y,z", "{ms:.2f},{w:.7f},{m:d}", {"power_columns": "time_ms,power_w,marker"}),
    ],
    ids=["PPK2", "Joulescope", "stated"],
)
def test_exports(bench, header, row, inputs):
    check(bench, bench.load(bench.write(header, row), **inputs))


def test_an_otiis_folder(bench):
    bench.write('"Timestamp","Value"', "{t:.6f},{a:.8f}", "Main current - Arc.csv")
    (bench.folder / "Main voltage - Arc.csv").write_text('"Timestamp","Value"\n0,1.8\n1,1.8\n')
    (bench.folder / "GPI 1 - Arc.csv").write_text(
        f'"Timestamp","Value"\n{bench.edges[0]},1\n{bench.edges[-1]},0\n'
    )
    check(bench, bench.load(bench.folder))


def test_a_spreadsheets_separators_change_nothing(bench):
    trace = bench.write()
    clean = energies(bench.load(trace))
    saved = trace.read_text().replace(",", ";").replace(".", ",").replace("\n", "\r\n")
    trace.write_bytes(saved.encode("utf-8-sig"))
    assert energies(bench.load(trace)) == clean


@pytest.mark.parametrize(
    ("header", "cause"),
    [("time,power_w,marker", "unit of the column"), ("time_s,current_a,marker", "--power-volts")],
)
def test_nothing_is_guessed(bench, header, cause):
    with pytest.raises(hwprof.HwprofError, match=cause):
        bench.load(bench.write(header))


def test_reports_give_mean_and_idle_power(bench, cli):
    command = ("report", bench.profile(), "--power-trace", bench.write())
    rows = list(csv.DictReader(io.StringIO(cli(*command, "--format=csv").stdout)))
    assert [float(row["power_mw"]) for row in rows[:4]] == pytest.approx(
        [mw for _, mw in LAYERS.values()][:4], rel=0.02
    )
    assert re.search(r"Idle +[12]\.\d\d mW", cli(*command).stdout)


def test_an_estimate_is_labelled_and_needs_a_clock(bench, cli):
    assert cli("report", bench.profile(), "--power-mw=10").status == 2
    text = cli("report", bench.profile(), "--power-mw=10", "--clock-mhz=100").stdout
    assert re.search(r"energy_uj \(est\.\) +152 uJ", text)


def test_the_recorders_pauses_are_left_out(tmp_path):
    """The real recorder drives the marker, and prints in mid-run at ten times the power."""
    build = tiled_build(marker=True, l1_bytes=0, l2_bytes=300)
    build.write(tmp_path)
    with (tmp_path / "hwprof.c").open("a") as source:
        source.write('void hwprof_marker(int level) { printf("pin %d %llu\\n", level, chip_clock()); }\n')
    log = compile_program(tmp_path, network_code(build)).run(start=1000, longest=5000).log
    (tmp_path / "run.log").write_bytes(log)
    edges = [int(time) for time in re.findall(rb"pin \d (\d+)", log)]
    high = [sum(edge <= time for edge in edges) % 2 for time in range(0, edges[-1] + 1000, 20)]
    rows = (f"{20 * at},{1 if on else 10},{on}\n" for at, on in enumerate(high))
    (tmp_path / "trace.csv").write_text("time_us,power_mw,marker\n" + "".join(rows))
    profile = hwprof.load(tmp_path / "run.log", power_trace=tmp_path / "trace.csv", clock_hz=1e6)
    assert len(edges) > 4
    assert energies(profile) == pytest.approx(
        {each.name: each.duration / 1e3 for each in profile.layers}, rel=0.01
    )
