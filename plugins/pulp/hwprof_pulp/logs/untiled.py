"""Reading the lines of `--profileUntiled`: `<node> took <n> cycles`."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from hwprof_pulp.logs.records import Loss, Record, Took

MARK = "took "

_COUNT = re.compile(r"(?:^| )took (\d{1,10}) cycles(?!\w)(?! *[a-z(])", re.ASCII)
# A count with a stray byte in it, or one that the end of a line cut off from its unit.
_GARBLED = re.compile(
    r"(?:^| )took (?:[^%\s]{0,12}[\d\ufffd][^%\s]{0,12} ?cycles *$|\d{1,10}(?! *\w\w).{0,8}$)"
)
_NAME = re.compile(r"[\w\ufffd]*", re.ASCII)


def scan(lines: Sequence[str]) -> Iterator[Record]:
    """Yield each node's time, leaving out sentences that merely end in the same words."""
    found: list[tuple[str, Took]] = []
    for number, text in enumerate(lines, 1):
        if MARK not in text or " ops]" in text or "][Tile" in text:
            continue
        count = _COUNT.search(text)
        if match := count or _GARBLED.search(text):
            head = text[: match.start()]
            lead = _NAME.sub("", head[::-1], count=1)[::-1]
            name = head[len(lead) :].replace("\ufffd", "")
            word = "".join(lead.split()[-1:])
            found.append(
                (word if word.isalpha() else "", Took(number, name, int(count[1]) if count else None))
            )

    # A word before the name is a prefix if most lines have it, and otherwise the start of a sentence.
    words = Counter(word for word, _ in found)
    for word, took in found:
        if not word or words[word] * 2 > max(len(found), 2):
            yield took
            if took.cycles is None:
                yield Loss(took.line, f"the time of {took.name!r} is garbled or cut short")
