"""What the two analyses of sound share."""
