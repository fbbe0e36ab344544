"""Whether a video file holds all that its container says it does.

OpenCV ends a cut file just as it ends a whole one, and its frame count is often a guess, so the
sizes that the container declares are checked against the file's.
"""

from pathlib import Path
from typing import BinaryIO

_MATROSKA, _SEGMENT, _CLUSTER = b"\x1a\x45\xdf\xa3", 0x18538067, 0x1F43B675
_PACKET = 188  # bytes, in a transport stream; each starts with G
_WRITTEN_TO_A_PIPE = 2**32 - 1


def is_matroska(path: Path) -> bool:
    with path.open("rb") as stream:
        return stream.read(4) == _MATROSKA


def is_whole(path: Path) -> bool:
    """False for a cut MP4, QuickTime, Matroska, WebM, AVI or transport stream; otherwise True."""
    size = path.stat().st_size
    with path.open("rb") as stream:
        start = stream.read(2 * _PACKET + 1)
        if start[:4] == _MATROSKA:
            return _elements_fit(stream, size)
        if start[4:8] == b"ftyp":
            return _boxes_fit(stream, size)
        if start[::_PACKET] == b"GGG":
            return size % _PACKET == 0 and _packets_line_up(stream)
    declared = int.from_bytes(start[4:8], "little")
    return start[:4] != b"RIFF" or declared + 8 <= size or declared == _WRITTEN_TO_A_PIPE


def _packets_line_up(stream: BinaryIO) -> bool:
    stream.seek(0)
    blocks = iter(lambda: stream.read(4096 * _PACKET), b"")
    return not any(block[::_PACKET].strip(b"G") for block in blocks)


def _boxes_fit(stream: BinaryIO, size: int) -> bool:
    place = 0
    while place + 8 <= size:
        stream.seek(place)
        header = stream.read(16)
        length = int.from_bytes(header[:4])
        length = int.from_bytes(header[8:]) if length == 1 else length
        if length < 8:  # the box runs to the end
            return True
        place += length
        if place > size:  # unless it is only a trailer that some phones add
            return header[4:8] not in (b"mdat", b"moof", b"moov")
    return True


def _elements_fit(stream: BinaryIO, size: int) -> bool:
    place, end = 0, size
    while place < end:
        stream.seek(place)
        header = stream.read(12).ljust(12, b"\0")
        # The leading zeros of an element's name, and of its length, give the bytes of each.
        name_bytes = 9 - header[0].bit_length()
        length_bytes = 9 - header[name_bytes].bit_length()
        if name_bytes > 4 or length_bytes > 8:
            return False
        unknown = 2 ** (7 * length_bytes) - 1
        length = int.from_bytes(header[name_bytes : name_bytes + length_bytes]) & unknown
        place += name_bytes + length_bytes
        if length == unknown:  # a live recording: its children follow
            continue
        if place + length > size:
            return False
        name = int.from_bytes(header[:name_bytes])
        if name == _SEGMENT:
            end = place + length
        elif name != _CLUSTER:
            place += length
    return True
