"""Duel tournaments: bots and levels play paired deals, and are ranked with confidence intervals."""
