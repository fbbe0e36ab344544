"""Crops to the spectra of their LBP planes, a cache-sized batch at a time."""

from fastpose._kernels import lbp
from fastpose.classifiers.correlation.fourier import Transform
from fastpose.classifiers.correlation.settings import Settings
from fastpose.classifiers.crops import BLANK_SPAN, Crops, blank_crop_error

_BATCH_BYTES = 1 << 20


def batch_size(count: int, settings: Settings, classes: int = 0) -> int:
    """How many of `count` crops to transform at once. Powers of two need few distinct plans."""
    channels, height, width = settings.planes_shape
    fitting = _BATCH_BYTES // ((channels + classes) * height * width * 8)
    return 1 << max(min(count, fitting, lbp.MAX_BATCH), 1).bit_length() - 1


def transform_crops(crops: Crops, first: int, settings: Settings, forward: Transform) -> None:
    """Leave the crops' spectra in `forward.spectra`. Errors number the crops from `first`."""
    done = lbp.fill_planes(crops, settings.margin, BLANK_SPAN, forward.planes)
    if done < len(crops):
        raise blank_crop_error(first + done)
    forward.execute()
