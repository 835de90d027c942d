"""From a file to a Picture. No other package knows file formats."""
