"""Arrays in, values out: no files, clock, database or network.

A *frame* here is a DataFrame whose numbers are float64 and whose labels are categoricals of text.
"""
