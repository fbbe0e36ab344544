"""Whether a video file holds all that its container says it does.

OpenCV ends a cut file just as it ends a whole one, and its frame count is often a guess, so the
sizes that the container declares are checked against the file's.
"""

from pathlib import Path
from typing import BinaryIO

_MATROSKA, _SEGMENT, _CLUSTER = b"\x1a\x45\xdf\xa3", 0x18538067, 0x1F43B675
_PACKET = 188  # bytes, in a transport stream; each starts with G
_WRITTEN_TO_A_PIPE = 2**32 - 1


def is_mp4(path: Path) -> bool:
    """Whether a file is MP4 or QuickTime, whose frame counts are exact."""
    with path.open("rb") as stream:
        return stream.read(8)[4:] == b"ftyp"


def is_whole(path: Path) -> bool:
    """False if an MP4, QuickTime, Matroska, AVI, FLV or transport stream has parts missing."""
    size = path.stat().st_size
    with path.open("rb") as stream:
        start = stream.read(2 * _PACKET + 1)
        if start.startswith(_MATROSKA):
            return _elements_fit(stream, size)
        if start.startswith(b"RIFF"):
            return _chunks_fit(stream, size)
        if start.startswith(b"FLV"):
            return _tags_fit(stream, size)
        if start[::_PACKET] == b"GGG":
            return size % _PACKET == 0 and _packets_line_up(stream)
        return not is_mp4(path) or _boxes_fit(stream, size)


def _chunks_fit(stream: BinaryIO, size: int) -> bool:
    place = end = 0
    while True:
        stream.seek(place)
        name, length = stream.read(4), int.from_bytes(stream.read(4), "little")
        if name == b"RIFF":  # a large file has several
            end = size if length == _WRITTEN_TO_A_PIPE else place + 8 + length
        elif place + 8 > end:
            return place <= size + 1
        if end > size or not name.strip(b"\0"):
            return False
        place += 12 if name in (b"RIFF", b"LIST") else 8 + length + length % 2


def _tags_fit(stream: BinaryIO, size: int) -> bool:
    place = 13
    while place < size:
        stream.seek(place)
        header = stream.read(4)
        if header[0] not in (8, 9, 18):  # sound, picture, notes
            return False
        place += 15 + int.from_bytes(header[1:])
    return place == size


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
