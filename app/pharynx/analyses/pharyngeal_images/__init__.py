"""Throat photos: a quality gate, and a hypertension score from the best of them."""
