"""Reading, reviewing, reporting and erasing stored records."""
