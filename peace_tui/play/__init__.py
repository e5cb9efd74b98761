"""Game controllers, move scheduling, saving and user sessions, independent of the UI and SSH."""
