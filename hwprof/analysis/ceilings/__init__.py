"""How fast a layer could be: the limits of its engine and of the memories that feed it."""
