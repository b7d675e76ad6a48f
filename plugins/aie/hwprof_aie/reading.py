"""Reading the files that the vendor's tools write."""

from pathlib import Path

from hwprof import ModelError

#: A core holds 16 KiB of code, so even its debug information stays far below this.
SIZE_LIMIT = 64 << 20


def read_bytes(path: Path, *, limit: int = SIZE_LIMIT) -> bytes:
    """Return a file's contents, or raise a ModelError."""
    try:
        with path.open("rb") as stream:
            data = stream.read(limit + 1)
    except OSError as error:
        raise ModelError(f"cannot read {path}: {error.strerror}") from error
    if len(data) > limit:
        raise ModelError(f"{path} is larger than the limit of {limit >> 10:,} KiB")
    return data


def to_text(data: bytes, path: Path, *, errors: str = "replace") -> str:
    """Decode a file, giving it `\\n` line ends."""
    if b"\0" in data[:64]:
        raise ModelError(f"{path} is binary or UTF-16; a text file must be saved as UTF-8")
    try:
        return data.decode("utf-8-sig", errors).replace("\r\n", "\n").replace("\r", "\n")
    except UnicodeDecodeError as error:
        raise ModelError(f"{path}: byte {error.start} is not UTF-8; save the file as UTF-8") from error
