"""Turns a site's reviews into a manifest and files that name nobody."""
