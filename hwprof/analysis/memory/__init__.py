"""What each level of memory holds, layer by layer."""
