"""Seeded lateral fluoroscopy of swallows, with exact event times."""
