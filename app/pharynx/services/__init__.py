"""What the API, the pages and the command line share: submitting, reading and reviewing."""
