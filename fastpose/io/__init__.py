"""Reading and writing files: images, videos, tables and models."""
