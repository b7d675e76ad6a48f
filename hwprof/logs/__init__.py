"""Reading a file or a stream, and choosing its reader."""
