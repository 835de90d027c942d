"""The neural additive model of the voice, and simulated voices."""
