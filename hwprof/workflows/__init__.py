"""What runs programs, and turns what they print into profiles."""
