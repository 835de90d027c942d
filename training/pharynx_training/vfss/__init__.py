"""Trains the VFSS pack, and the paper's I3D to compare it with."""
