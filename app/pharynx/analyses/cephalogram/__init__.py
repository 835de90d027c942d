"""Adenoid size on a lateral cephalogram, after Zhao et al., Diagnostics 11(8):1386, 2021."""
