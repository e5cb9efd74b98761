"""SQLite storage of a user's history and a server's shared tables, independent of `play`."""
