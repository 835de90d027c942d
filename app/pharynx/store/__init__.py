"""Where records, keys and uploads are kept."""
