"""The quality gate: its synthetic scenes and faults, its network and its validation."""
