"""The recipes for the bundled models."""
