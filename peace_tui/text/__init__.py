"""The line-oriented game of `peace text`, for pipes, screen readers and programs."""
