"""Each kind's part of a report, from its result alone."""
