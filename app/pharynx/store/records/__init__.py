"""Queries on records and their reviews."""
