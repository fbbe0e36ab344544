"""The bundled model: finds faces and tells their poses."""

from .search import default_min_face

__all__ = ["default_min_face"]
