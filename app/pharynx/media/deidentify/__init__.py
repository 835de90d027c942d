"""Copies of files with nothing in them but what a reader needs.

Each is written anew from a list of what may stay, so metadata of an unknown kind is dropped too.
"""
