"""Each kind's part of a report."""
