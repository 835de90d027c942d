"""The support vector machines for swallow sounds, and simulated swallows."""
