"""The full-screen Textual user interface."""
