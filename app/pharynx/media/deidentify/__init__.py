"""De-identified copies of files, which hold only what a decoder needs.

Each is written anew from an allowlist, so metadata of an unknown kind is dropped too.
"""
