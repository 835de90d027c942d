"""Swallows and their reflex times in a videofluoroscopic study."""
