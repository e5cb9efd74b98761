"""Widgets for the game screen and the dialogs. Most repaint when a reactive attribute changes."""
