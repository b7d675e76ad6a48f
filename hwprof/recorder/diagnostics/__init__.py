"""The recorder's optional abilities: placing a hang, checksums, stack use, a marker pin and sampling."""
