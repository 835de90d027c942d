"""Submitting, reading and reviewing: the layer that every door shares."""
