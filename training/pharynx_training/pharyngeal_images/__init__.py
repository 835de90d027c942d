"""Trainers of the quality gate, the population rate and the hypertension score."""
