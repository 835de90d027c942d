"""Pharynx: analyses of the throat, as a service for hospitals."""
