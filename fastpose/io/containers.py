"""Whether a video file holds all that its container says it does.

OpenCV ends a cut file just as it ends a whole one, and its frame count is often a guess, so the
sizes that the container declares are checked against the file's.
"""

from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO

_MATROSKA, _SEGMENT, _CLUSTER = b"\x1a\x45\xdf\xa3", 0x18538067, 0x1F43B675
_ASF, _ASF_PROPERTIES = b"\x30\x26\xb2\x75", b"\xa1\xdc\xab\x8c\x47\xa9\xcf\x11"
_PACK, _PROGRAM_END = b"\0\0\1\xba", b"\0\0\1\xb9"
_KEY = b"\x06\x0e\x2b\x34"  # starts each item of an MXF file
# A transport stream's packets: their bytes, and where each has a G. Camcorders put a time first.
_PACKETS = (188, 0), (192, 4)
_HEADER = 282  # bytes, of the longest: an Ogg page's
_WRITTEN_TO_A_PIPE = 2**32 - 1


def is_mp4(path: Path) -> bool:
    """Whether a file is MP4 or QuickTime, whose frame counts are exact."""
    with path.open("rb") as stream:
        return stream.read(8)[4:] in (b"ftyp", b"moov", b"mdat", b"wide")


def is_whole(path: Path) -> bool:
    """False if the file has parts missing. One with no container, or an unknown one, passes."""
    size = path.stat().st_size
    with path.open("rb") as stream:
        start = stream.read(2**16)
        if start.startswith(_MATROSKA):
            return _elements_fit(stream, size)
        if start.startswith(b"RIFF"):
            return _chunks_fit(stream, size)
        if start.startswith(b"FLV"):
            return _items_fit(stream, size, _flv_tag, place=13)
        if start.startswith(_ASF):
            stated = start.partition(_ASF_PROPERTIES)[2][32:40]  # 0 in a live recording
            return int.from_bytes(stated, "little") <= size
        if start.startswith(_PACK):
            return _items_fit(stream, size, _program_item)
        if start.startswith(b"OggS"):
            return _items_fit(stream, size, _ogg_page)
        if start.startswith(_KEY):
            return _items_fit(stream, size, _mxf_item)
        for packet, mark in _PACKETS:
            if start[mark::packet].startswith(b"GGG"):
                return size % packet == 0 and _packets_line_up(stream, packet, mark)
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


def _items_fit(
    stream: BinaryIO, size: int, length_of: Callable[[bytes], int], place: int = 0
) -> bool:
    """Whether items follow each other to the end. `length_of` gives 0 for a bad header."""
    while place < size:
        stream.seek(place)
        if not (length := length_of(stream.read(_HEADER).ljust(_HEADER, b"\xff"))):
            return False
        place += length
    return place == size


def _flv_tag(header: bytes) -> int:
    is_known = header[0] in (8, 9, 18)  # sound, picture, notes
    return 15 + int.from_bytes(header[1:4]) if is_known else 0


def _program_item(header: bytes) -> int:
    if header.startswith(_PACK):
        return 14 + header[13] % 8 if header[4] >> 6 == 1 else 12  # MPEG-2 or MPEG-1
    if header.startswith(_PROGRAM_END):
        return 4
    if header.startswith(b"\0\0\1"):
        return 6 + int.from_bytes(header[4:6])
    zeros = len(header) - len(header.lstrip(b"\0"))  # discs pad with them; two may start an item
    return zeros and max(zeros - 2, 1)


def _ogg_page(header: bytes) -> int:
    parts = header[27 : 27 + header[26]]
    return 27 + len(parts) + sum(parts) if header.startswith(b"OggS") else 0


def _mxf_item(header: bytes) -> int:
    extra = max(header[16] - 128, 0)  # the bytes of a long length
    length = int.from_bytes(header[17 : 17 + extra]) if extra else header[16]
    return 17 + extra + length if header.startswith(_KEY) else 0


def _packets_line_up(stream: BinaryIO, packet: int, mark: int) -> bool:
    stream.seek(0)
    blocks = iter(lambda: stream.read(4096 * packet), b"")
    return not any(block[mark::packet].strip(b"G") for block in blocks)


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
