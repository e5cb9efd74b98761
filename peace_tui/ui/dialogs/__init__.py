"""Modal dialogs. Each receives plain data and returns the user's selection."""
