"""Model files: NumPy archives of plain arrays, with a JSON header and no pickle."""

import io
import json
import math
import os
import zipfile
from typing import IO, Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

FORMAT_VERSION = 1
MAX_BYTES = 1 << 30  # unpacked
BUNDLED_FOLDER = os.path.join(os.path.dirname(os.path.dirname(__file__)), "models")  # noqa: PTH118, PTH120
_HEADER = "header"


class ModelFile(NamedTuple):
    path: str
    kind: str
    settings: dict[str, Any]
    arrays: dict[str, NDArray[Any]]

    def array(self, name: str, dtype: DTypeLike, shape: tuple[int | None, ...]) -> NDArray[Any]:
        """A contiguous array of this type and shape (None is any length), finite if it is float."""
        if name not in self.arrays:
            raise self.damaged(f"it has no array {name!r}")
        array = self.arrays[name]
        if not np.issubdtype(array.dtype, dtype) or not array.dtype.isnative:
            raise self.damaged(f"{name!r} holds {array.dtype}, not {dtype}")
        if array.ndim != len(shape) or any(
            wanted not in (None, found) for wanted, found in zip(shape, array.shape, strict=True)
        ):
            raise self.damaged(f"{name!r} has shape {array.shape}, not {shape}")
        if array.dtype.kind in "fc" and not np.isfinite(array).all():
            raise self.damaged(f"{name!r} holds NaN or infinite values")
        return np.asarray(array, order="C")

    def damaged(self, cause: str) -> ValueError:
        return _damaged(self.path, cause)


def _damaged(path: str, cause: object) -> ValueError:
    return ValueError(f"{path} is damaged or not a fastpose model: {cause}")


def write_model(
    path: str | os.PathLike[str],
    kind: str,
    settings: dict[str, Any],
    arrays: dict[str, NDArray[Any]],
    compress: bool = True,
) -> None:
    """Write atomically, to exactly this path. The settings must be JSON or NumPy values."""
    from .atomic import atomic_path

    if sum(array.nbytes for array in arrays.values()) > MAX_BYTES - (1 << 20):
        raise ValueError(f"the model is over the limit of {MAX_BYTES >> 20} MB for a model file")
    header = {"format_version": FORMAT_VERSION, "kind": kind, "settings": settings}
    text = json.dumps(header, default=lambda value: value.tolist())
    members = {_HEADER: np.frombuffer(text.encode(), np.uint8), **arrays}
    method = zipfile.ZIP_DEFLATED if compress else zipfile.ZIP_STORED
    with atomic_path(path) as partial, zipfile.ZipFile(partial, "w") as archive:
        for name, array in members.items():
            # A fixed date makes the same model the same bytes.
            member = zipfile.ZipInfo(f"{name}.npy")
            member.compress_type = method
            with archive.open(member, "w") as stream:
                np.lib.format.write_array(stream, np.asarray(array), (1, 0), allow_pickle=False)


def read_model(path: str | os.PathLike[str]) -> ModelFile:
    """Read a model file. Raises ValueError, naming it, if it is damaged, too large or too new."""
    path = os.fspath(path)
    with open(path, "rb") as file:  # noqa: PTH123  # pathlib would slow the first result
        try:
            arrays = _read_arrays(file)
            header = json.loads(arrays.pop(_HEADER).tobytes())
            version, kind, settings = header["format_version"], header["kind"], header["settings"]
        except Exception as error:  # zipfile, zlib, NumPy and json raise a dozen types between them
            cause = f"it has no {error}" if isinstance(error, KeyError) else error
            raise _damaged(path, cause) from None
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise ValueError(
            f"{path} has model format {version}, and this fastpose reads up to {FORMAT_VERSION}: "
            "upgrade fastpose"
        )
    if version != FORMAT_VERSION or not isinstance(kind, str) or not isinstance(settings, dict):
        raise _damaged(path, "its header is wrong")
    return ModelFile(path, kind, settings, arrays)


def _read_arrays(file: IO[bytes]) -> dict[str, NDArray[Any]]:
    """Unlike `numpy.load`, this believes no size in the file until the bytes are there."""
    arrays = {}
    with zipfile.ZipFile(file) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
            raise ValueError(f"it unpacks to more than the limit of {MAX_BYTES >> 20} MB")
        for member in archive.infolist():
            with archive.open(member) as packed:
                stream = io.BytesIO(packed.read(member.file_size + 1))
            np.lib.format.read_magic(stream)
            shape, _, dtype = np.lib.format.read_array_header_1_0(stream)
            if stream.tell() + math.prod(shape) * dtype.itemsize != member.file_size:
                raise ValueError(f"{member.filename} is not as long as its shape says")
            stream.seek(0)
            name = member.filename.removesuffix(".npy")
            arrays[name] = np.lib.format.read_array(stream, allow_pickle=False)
    return arrays
