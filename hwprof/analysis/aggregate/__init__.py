"""Adding spans up: by run, by inference, by tile and by program."""
