"""The game screen, with its key bindings and text formatters."""
