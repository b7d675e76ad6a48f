"""Random networks whose generator vouches for the order of their stamps."""

import random

from hwprof import Kind
from support.recorder import compile_program, instrument, network_code


def straight_build(planner, layers, seed=0):
    """Plan a random network: untiled layers, and loops of one or two levels with one, few or many tiles."""
    planner.straight, chance = True, random.Random(seed)

    def loop(parent, level, count, innermost):
        double = chance.random() < 0.3
        return planner.add_tile_loop(
            parent, level=level, double_buffered=double, transfers=[(8, 4)] * count, innermost=innermost
        ).compute

    for number in range(layers):
        parent, rounds = planner.add_layer(f"layer{number}", adjacent=chance.random() < 0.8), 1
        depth = chance.choice([0, 1, 1, 1, 2])
        if depth == 2:
            rounds = chance.choice([1, 2])
            parent = loop(parent, "L3", rounds, False)
        if depth:
            loop(parent, "L2", rounds * chance.choice([1, 1, 1, 3, 20]), True)
    return planner.build()


def straight_program(folder, layers, chip=None, *, seed=0, edit=lambda code: code, **options):
    build = straight_build(instrument(chip, **options).planner(), layers, seed)
    build.write(folder)
    return compile_program(folder, edit(network_code(build)), flags=["-O1"])


def layer_ids(layers):
    return [s.id for s in straight_build(instrument().planner(), layers).plan.scopes if s.kind is Kind.LAYER]
