"""Measurements beside the peers. Run each from the repository's root, on an otherwise idle machine."""
