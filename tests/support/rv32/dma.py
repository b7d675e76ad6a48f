"""The cluster's DMA, as far as plain copies out of L1 go."""

COMMAND, STATUS = 0, 4
_TRANSFERS, _SIZE, _INCREMENT = 16, 0x1FFFF, 1 << 18
_LATENCY, _BYTES_A_CYCLE = 20, 8
L1 = range(0x10000000, 0x10040000)


class Dma:
    """A copy happens in its last cycle, so one that nobody waits for takes whatever is there by then."""

    def __init__(self, cpu):
        self.cpu = cpu
        self.taken = {0}  # by the application
        self.transfer = None
        self.words = []
        #: For each copy in flight: its last cycle, its transfer number, and from where, to where, how much.
        self.copies = []

    def advance(self, now):
        while self.copies and self.copies[0][0] <= now:
            _, _, source, target, size = self.copies.pop(0)
            self.cpu.mem_write(target, bytes(self.cpu.mem_read(source, size)))

    def read(self, register):
        if register == STATUS:
            return sum({1 << copy[1] for copy in self.copies}) | sum(1 << 16 + each for each in self.taken)
        assert len(self.taken) < _TRANSFERS, "transfer numbers are not given back"
        self.transfer = min(set(range(_TRANSFERS)) - self.taken)
        self.taken.add(self.transfer)
        return self.transfer

    def write(self, register, value, now):
        if register == STATUS:
            assert not value & 1, "the application's transfer was freed"
            self.taken = {each for each in self.taken if not value >> each & 1}
            return
        self.words.append(value)
        if len(self.words) == 3:
            (command, source, target), self.words = self.words, []
            assert command & ~_SIZE == _INCREMENT, f"the DMA command {command:#x}"
            assert source in L1, "the DMA's local side is L1"
            assert self.transfer in self.taken
            size, start = command & _SIZE, max([now, *(copy[0] for copy in self.copies)])
            self.copies.append(
                (start + _LATENCY + size // _BYTES_A_CYCLE, self.transfer, source, target, size)
            )
