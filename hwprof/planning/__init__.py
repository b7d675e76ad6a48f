"""Options, and the planner that a compiler's adapter fills."""
