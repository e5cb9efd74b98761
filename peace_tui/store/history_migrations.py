"""The schema of the history database. Never edit a released migration: append a new one."""

APPLICATION_ID = int.from_bytes(b"PEAC")

MIGRATIONS = (
    (
        f"PRAGMA application_id = {APPLICATION_ID}",
        # The seed is text because SQLite's integers are limited to 2^63 - 1.
        """CREATE TABLE games (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            mode TEXT NOT NULL,
            riffles INTEGER,
            down INTEGER NOT NULL,
            pickup TEXT NOT NULL,
            short TEXT NOT NULL,
            seed TEXT,
            player TEXT NOT NULL,
            dealer TEXT NOT NULL,
            played_at INTEGER NOT NULL DEFAULT 0,
            tricks INTEGER NOT NULL DEFAULT 0,
            player_score INTEGER NOT NULL DEFAULT 0,
            dealer_score INTEGER NOT NULL DEFAULT 0,
            winner TEXT,
            reason TEXT
        )""",
        # Updated as each game ends, so that totals need no scan of all games.
        """CREATE TABLE totals (
            mode TEXT PRIMARY KEY,
            wins INTEGER NOT NULL,
            losses INTEGER NOT NULL,
            ties INTEGER NOT NULL,
            streak INTEGER NOT NULL,
            best_streak INTEGER NOT NULL,
            longest_game INTEGER NOT NULL,
            biggest_war INTEGER NOT NULL,
            deepest_comeback INTEGER NOT NULL
        ) WITHOUT ROWID""",
        "CREATE TABLE settings (name TEXT PRIMARY KEY, value NOT NULL) WITHOUT ROWID",
    ),
    (
        "ALTER TABLE games ADD COLUMN ace TEXT NOT NULL DEFAULT 'high'",
        "ALTER TABLE games ADD COLUMN level TEXT NOT NULL DEFAULT 'steady'",
        "ALTER TABLE games ADD COLUMN plays TEXT NOT NULL DEFAULT ''",
        "ALTER TABLE games ADD COLUMN practice INTEGER NOT NULL DEFAULT 0",
        "ALTER TABLE games ADD COLUMN hinted INTEGER NOT NULL DEFAULT 0",
        "ALTER TABLE games ADD COLUMN seat TEXT NOT NULL DEFAULT 'player'",
        "ALTER TABLE games ADD COLUMN opponent TEXT",
        "ALTER TABLE games ADD COLUMN shared_id TEXT",
        "ALTER TABLE totals RENAME COLUMN mode TO category",
        # A prefix of the hand is enough to find a repeated deal, and keeps the index small.
        "CREATE INDEX games_by_deal ON games (substr(player, 1, 16))",
    ),
    (
        "ALTER TABLE games ADD COLUMN ties TEXT NOT NULL DEFAULT 'suit'",
        "ALTER TABLE games ADD COLUMN peeked INTEGER NOT NULL DEFAULT 0",
        # The target margin: the daily deal's par if `daily` is set, else a challenge's margin.
        "ALTER TABLE games ADD COLUMN par INTEGER",
        "ALTER TABLE games ADD COLUMN daily TEXT",
        "CREATE UNIQUE INDEX first_tries ON games (daily) WHERE daily IS NOT NULL AND NOT practice",
        "CREATE TABLE solved_puzzles (number INTEGER PRIMARY KEY)",
        "UPDATE games SET practice = 1 WHERE mode = 'duel' AND reason IS NULL AND riffles < 7",
        # Only the current Duel becomes the active ranked game. Older unfinished Duels were
        # abandoned before abandoning counted as a loss.
        """INSERT INTO settings SELECT 'duel_at_stake', id FROM games
            WHERE id = (SELECT value FROM settings WHERE name = 'duel_game')
            AND tricks > 0 AND reason IS NULL AND NOT practice""",
    ),
    (
        # Both columns are NULL until the game's skill score is computed.
        "ALTER TABLE games ADD COLUMN given_away REAL",
        "ALTER TABLE games ADD COLUMN habits TEXT",
        "CREATE INDEX finished_duels ON games (id) WHERE mode = 'duel' AND reason IS NOT NULL",
        "ALTER TABLE solved_puzzles ADD COLUMN first_try INTEGER NOT NULL DEFAULT 0",
        "CREATE TABLE tried_puzzles (number INTEGER PRIMARY KEY, tries INTEGER NOT NULL)",
    ),
)
