"""Folders of pictures: indexing one, and judging how well a kind can be found in it."""
