"""The image features that the models read: Gabor magnitudes, jets and local binary patterns."""

from typing import TYPE_CHECKING

from .._lazy import lazy_names

if TYPE_CHECKING:
    from .gabor import gabor_transform
    from .jets import sample_jets
    from .lbp import lbp_image

__all__ = ["gabor_transform", "lbp_image", "sample_jets"]
__getattr__ = lazy_names(
    __name__, {"gabor_transform": ".gabor", "lbp_image": ".lbp", "sample_jets": ".jets"}
)


def __dir__() -> list[str]:
    return __all__
