"""Every hook, and the registry of the plugins that implement them."""
