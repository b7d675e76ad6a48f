"""Whether a profile can be trusted."""
