BEGIN TRANSACTION;
CREATE TABLE games (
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
        );
INSERT INTO "games" VALUES(1,'war',NULL,3,'winner-first','lose','7','7C KC 6C KD 5H 9C AD 8C 2D 4H 2H QH QD 10H AC 5S 4D 9D 6D JH 10D 10S QC 7H 10C 7S','6H 9S 2S 9H 6S QS AS 8H 8D 7D 3D 4S JC 4C AH 3C KS 2C 3S 5D KH JS 3H 8S JD 5C',1798501733,3,29,23,NULL,NULL);
CREATE TABLE settings (name TEXT PRIMARY KEY, value NOT NULL) WITHOUT ROWID;
INSERT INTO "settings" VALUES('mode','war');
INSERT INTO "settings" VALUES('war_game',1);
CREATE TABLE totals (
            mode TEXT PRIMARY KEY,
            wins INTEGER NOT NULL,
            losses INTEGER NOT NULL,
            ties INTEGER NOT NULL,
            streak INTEGER NOT NULL,
            best_streak INTEGER NOT NULL,
            longest_game INTEGER NOT NULL,
            biggest_war INTEGER NOT NULL,
            deepest_comeback INTEGER NOT NULL
        ) WITHOUT ROWID;
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('games',1);
COMMIT;
PRAGMA application_id = 1346715971;
PRAGMA user_version = 1;
