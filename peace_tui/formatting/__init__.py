"""Text shown to players in the TUI and `peace text`: results, coaching and share text."""
