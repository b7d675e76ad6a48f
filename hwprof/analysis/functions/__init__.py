"""Inside a layer: the functions and source lines that its time went to."""
