"""API keys, users and their sessions."""
