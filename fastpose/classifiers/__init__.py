"""Pose classifiers that train on your own labelled crops."""
