import random

import pytest

from hwprof_aie.bundles import Flow, slots, walk


@pytest.mark.parametrize(
    ("isa", "code", "flow", "target"),
    [
        ("AIE1", "0100", None, None),
        ("AIE1", "0101", Flow.RETURN, None),
        ("AIE1", "f7c7bc7401000003", Flow.RETURN, None),  # beside a move
        ("AIE1", "4100", Flow.CALL, None),
        ("AIE1", "03b08b03", Flow.LOOP, None),
        ("AIE1", "f7072520a0000080", Flow.CALL, 592),
        ("AIE1", "f7070700a0000080", Flow.JUMP, 112),
        ("AIE1", "f7071c6081000080", Flow.BRANCH, 448),
        ("AIE1", "3f9025000a00001000009008", Flow.JUMP, 9616),
        ("AIE-ML", "19180010", Flow.RETURN, None),
        ("AIE-ML", "19080010", None, None),  # done
        ("AIE-ML", "19140010", Flow.CALL, None),
        ("AIE-ML", "19cc6314", Flow.LOOP, None),
        ("AIE-ML", "950000680000", Flow.JUMP, 208),
        ("AIE-ML", "9501404000c0", Flow.BRANCH, 128),
        ("AIE-ML", "3b4100006a0000d04fff", Flow.CALL, 848),  # beside a store
        ("AIE2P", "0000", None, None),
        ("AIE2P", "18002810", Flow.RETURN, None),
        ("AIE2P", "5c0050508503", Flow.RETURN, None),  # beside a vector store
        ("AIE2P", "18001010", None, None),  # event 0
        ("AIE2P", "840140000008", Flow.BRANCH, 0),
        ("AIE2P", "e100004000000000005b012000f02c00", Flow.CALL, 0),
        ("AIE2P", "c40100000800", None, None),
    ],
)
def test_bundles_that_the_vendors_disassemblers_list(isa, code, flow, target):
    data = bytes.fromhex(code)
    assert walk(isa, 64, data) == [(64, len(data), flow, target)]


@pytest.mark.parametrize(
    ("isa", "sizes"),
    [
        ("AIE1", {1: 2, 13: 2, 3: 4, 11: 4, 7: 8, 15: 12, 6: 16}),
        ("AIE-ML", {1: 2, 9: 4, 5: 6, 13: 6, 3: 8, 11: 10, 7: 12, 15: 14, 0: 16}),
        ("AIE2P", {0: 2, 8: 4, 4: 6, 12: 6, 2: 8, 10: 10, 6: 12, 14: 14, 1: 16}),
    ],
)
def test_the_first_nibble_gives_the_size(isa, sizes):
    code = b"".join(bytes([nibble]).ljust(size, b"\0") for nibble, size in sizes.items())
    assert [bundle.size for bundle in walk(isa, 0, code)] == list(sizes.values())
    assert walk(isa, 0, code[:-2]) is None


@pytest.mark.parametrize("isa", ["AIE1", "AIE-ML", "AIE2P"])
def test_no_bundle_has_one_slot_in_two_places(isa):
    generator = random.Random(0)
    for _ in range(4000):
        data = generator.randbytes(16)
        size = next(size for size in range(2, 17, 2) if walk(isa, 0, data[:size]))
        names = [name for name, _ in slots(isa, data[:size])]
        assert len(names) == len(set(names)), data[:size].hex()
