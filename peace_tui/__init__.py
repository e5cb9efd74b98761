"""The card games Peace, War and Duel in a terminal. The public API is `peace_tui.engine`."""
