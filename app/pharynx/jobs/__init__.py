"""Durable jobs, run in child processes."""
