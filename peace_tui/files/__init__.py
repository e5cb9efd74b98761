"""Input and output formats: card notation, game files, JSON lines and challenge codes."""
