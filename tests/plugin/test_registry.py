"""Finding plugins, and which of them answers a hook."""

import subprocess
import sys
from types import SimpleNamespace

import pytest

import hwprof
from hwprof import Fragment, Kind, Platform, PluginError, hookimpl
from support.recorder import Chip


def plugin(platform=None, **hooks):
    """A plugin whose hooks are the given functions, without their `hwprof_` prefix."""
    if platform:
        hooks["platforms"] = lambda: [platform]
    return SimpleNamespace(**{f"hwprof_{name}": hookimpl(function) for name, function in hooks.items()})


def written(folder, target, **plugins):
    hwprof.instrument(None, target, registry=hwprof.make_registry(**plugins), regions=["step"]).write(folder)
    return {path.name: path.read_text() for path in folder.iterdir()}


def test_the_target_answers_then_its_base_then_the_core_and_never_a_stranger(tmp_path):
    derived = plugin(
        Platform("derived", base="fake"),
        counter_setup=lambda: Fragment("derived_setup();"),
        master_core_predicate=lambda: None,
    )
    stranger = plugin(Platform("stranger"), scope_begin=lambda: Fragment("stranger();"))
    header = written(tmp_path, "derived", fake=Chip(), derived=derived, stranger=stranger)["hwprof.h"]
    for text in ("derived_setup();", "chip.core == CHIP_MASTER", "hwprof_enter(4);"):
        assert text in header
    assert "stranger" not in header


def test_a_plugin_that_emits_no_c(tmp_path):
    def artifacts(fragments):
        return {"triggers.txt": " ".join(fragment.data for fragment in (*fragments.begin, *fragments.end))}

    def parse_log(log):
        if "analyser" not in log.text:
            return None
        builder = hwprof.ProfileBuilder()
        builder.span(builder.scope(Kind.LAYER, "step"), int(log.text.split()[1]))
        return builder.build(hwprof.Run())

    analyser = plugin(
        Platform("analyser"),
        scope_begin=lambda scope: Fragment(data=f"+{scope.name}"),
        scope_end=lambda scope: Fragment(data=f"-{scope.name}"),
        artifacts=artifacts,
        parse_log=parse_log,
    )
    files = written(tmp_path, "analyser", analyser=analyser)
    assert files.keys() == {"triggers.txt", "hwprof-plan.json"}
    assert files["triggers.txt"] == "+network +step -network -step"
    (tmp_path / "capture").write_text("analyser 42\n")
    profile = hwprof.load(tmp_path / "capture", registry=hwprof.make_registry(analyser=analyser))
    assert [(layer.name, layer.duration) for layer in profile.layers] == [("step", 42)]


@pytest.mark.parametrize(
    ("odd", "cause"),
    [
        (plugin(Platform("odd")), "hwprof_port"),
        (plugin(Platform("odd", base="fake"), counter_setup=lambda: 1 / 0), "hwprof_counter_setup"),
        (plugin(Platform("odd", base="fake"), counter_setup=lambda: "start();"), "not Fragment"),
        (plugin(Platform("odd", base="missing")), "not installed"),
        (plugin(Platform("odd", base="odd")), "builds on itself"),
    ],
)
def test_a_faulty_target_is_named_and_the_others_work(tmp_path, odd, cause):
    with pytest.raises(PluginError, match="odd") as error:
        written(tmp_path, "odd", fake=Chip(), odd=odd)
    assert cause in str(error.value)
    assert "hwprof.h" in written(tmp_path, "fake", fake=Chip(), odd=odd)


@pytest.mark.parametrize(
    "odd",
    [
        plugin(),
        plugin(platforms=lambda: 1 / 0),
        plugin(platforms=lambda: ["odd"]),
        plugin(Platform("odd"), scope_begun=lambda: None),
        plugin(Platform("odd"), port=lambda chip: None),
        plugin(Platform("gap9")),
    ],
    ids=["no hook", "raises", "wrong type", "unknown hook", "unknown argument", "duplicate"],
)
def test_a_broken_plugin_is_named_and_the_others_are_listed(cli, odd):
    result = cli("targets", registry=hwprof.make_registry(odd=odd))
    assert "siracusa" in result.stdout
    assert "'odd'" in result.stderr


def test_a_duplicated_target_is_refused_not_picked():
    with pytest.raises(PluginError, match="both define"):
        hwprof.instrument(None, "gap9", registry=hwprof.make_registry(odd=plugin(Platform("gap9"))))


def test_entry_points(tmp_path):
    (tmp_path / "good.py").write_text(
        "import hwprof\n@hwprof.hookimpl\ndef hwprof_platforms():\n    return [hwprof.Platform('outsider')]\n"
    )
    (tmp_path / "outside-1.dist-info").mkdir()
    (tmp_path / "outside-1.dist-info/METADATA").write_text("Name: outside\nVersion: 1\n")
    (tmp_path / "outside-1.dist-info/entry_points.txt").write_text("[hwprof]\ngood = good\nbad = not_there\n")
    result = subprocess.run(
        [sys.executable, "-m", "hwprof", "targets"], cwd=tmp_path, capture_output=True, text=True
    )
    assert "outsider" in result.stdout
    assert "plugin 'bad' cannot be imported" in result.stderr


@pytest.mark.parametrize(
    ("arguments", "suggestion"),
    [
        (["counters", "-t", "siracuse"], "siracusa"),
        (["record", "-t", "gap9", "--counters=instuctions", "--", "true"], "instructions"),
    ],
)
def test_the_nearest_name_is_suggested(cli, arguments, suggestion):
    result = cli(*arguments)
    (line,) = result.stderr.splitlines()
    assert result.status == 2
    assert suggestion in line.lower().partition("did you mean")[2]


def test_a_parser_that_raises_is_named_and_the_others_still_read(cli, tmp_path):
    registry = hwprof.make_registry(odd=plugin(parse_log=lambda: 1 / 0))
    (tmp_path / "known.log").write_text("conv took 5 cycles \n")
    (tmp_path / "other.log").write_text("hello\n")
    assert "conv" in cli("report", tmp_path / "known.log", registry=registry).stdout
    assert "'odd'" in cli("report", tmp_path / "other.log", registry=registry).stderr
