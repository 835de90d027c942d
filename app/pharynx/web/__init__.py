"""The door for clinicians: pages on the same service as the API."""
