"""A Textual driver for slow and unreliable connections."""
