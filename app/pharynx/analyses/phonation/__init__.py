"""A sustained [i]: its clips, 33 voice features and an aspiration risk."""
