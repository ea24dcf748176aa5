"""Comparing sgpc with other codecs."""
