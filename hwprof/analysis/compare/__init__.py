"""What changed between profiles."""
