"""Signs that a model's validation is too good to be true: target leakage, overlap and overfit."""
