"""The cluster targets pass the conformance suite, on the emulator."""

from hwprof.testing import Conformance
from support.rv32 import Board


class Emulated(Conformance):
    iterations = 100
    patience = 5000
    near_wrap = "TIMER_HIGH = 0xfffff000u;"

    @property
    def target(self):
        return self.board.target

    def run(self, sources):
        return self.board.run(sources)


class TestPulpOpen(Emulated):
    board = Board("pulpopen")


class TestSiracusaWithClangAndOneCounter(Emulated):
    board = Board("siracusa", "clang", one_counter=True)


class TestGap9(Emulated):
    board = Board("gap9")
    near_wrap = "TIMER_LOW = 0xfffff000u;"


class TestGap9WithClangAndOneCounter(TestGap9):
    board = Board("gap9", "clang", one_counter=True)
