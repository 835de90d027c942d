"""Swallow sounds: their spans, 83 features and a dysphagia grade."""
