"""Scoring models on labelled images, and the papers' experiments."""
