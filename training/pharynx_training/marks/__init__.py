"""What the two mark trainers share: the manifest, starting pack, clinical criteria and report."""
