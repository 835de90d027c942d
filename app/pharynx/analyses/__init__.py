"""The analyses: marks, measures and scores. No HTTP and no database."""
