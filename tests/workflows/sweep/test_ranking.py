from hwprof.workflows.sweep.grid import expand, parse_parameter
from hwprof.workflows.sweep.measurement import measure
from hwprof.workflows.sweep.ranking import Ranking
from support.profiles import Program, plain


def rank(**profiles):
    points = expand(("run", "{name}"), [parse_parameter(f"name={','.join(profiles)}")])
    return Ranking([measure(*pair) for pair in zip(points, profiles.values(), strict=True)])


def test_logs_that_are_cut_short_never_beat_a_whole_one():
    ranking = rank(cut=plain(a=10, network=False), too=plain(a=9, network=False), whole=plain(a=10, b=10))
    assert [each.point.setting["name"] for each in ranking.ranked] == ["whole"]


def test_time_outside_layers_is_no_saving_in_them():
    ranking = rank(single=plain(a=100), double=Program().layer("a", 60).build(outside=70))
    assert [(choice.best.point.setting["name"], choice.duration) for choice in ranking.layers] == [
        ("single", 100)
    ]
