"""The clinicians' web pages, on the same service as the API."""
