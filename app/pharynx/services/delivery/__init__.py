"""Sending records to the hospital's other systems."""
