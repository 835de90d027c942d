"""What every trainer of a score shares: the manifest, the validation and the card."""
