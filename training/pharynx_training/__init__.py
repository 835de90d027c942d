"""Offline training. It exports the packs that the service runs."""
