"""What a new demo starts with: simulated score packs, and visits made from generated samples."""
