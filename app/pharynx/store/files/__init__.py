"""Uploads and installed packs, in a folder or a bucket."""
