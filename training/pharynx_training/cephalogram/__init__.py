"""Trains the cephalogram pack."""
