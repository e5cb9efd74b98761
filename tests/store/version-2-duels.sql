-- Three Duels, as ab0827c stored them.
PRAGMA application_id = 1346715971;
PRAGMA user_version = 2;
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
        , ace TEXT NOT NULL DEFAULT 'high', level TEXT NOT NULL DEFAULT 'steady', plays TEXT NOT NULL DEFAULT '', practice INTEGER NOT NULL DEFAULT 0, hinted INTEGER NOT NULL DEFAULT 0, seat TEXT NOT NULL DEFAULT 'player', opponent TEXT, shared_id TEXT);
INSERT INTO "games" VALUES(1,'duel',NULL,3,'winner-first','lose','12443480034087990987','5D AS 3H 4D 4C 6C 10D JC KD 4H 2C 10H AC 7H 10S 8C 9D 10C 5C 6S 5S 3C 2H JD 9H 2S','KH 3S 2D AH QC 7C 8H 8S AD 6H QS QD KC 3D 8D 9S 6D 7S QH 4S 7D 9C JS JH KS 5H',1798502312,23,28,24,'player','most-cards','high','easy','2D 4C 4D QC 3S 5D 10D 8H JC AD KH 4H 8S 2C 7C 10H KD KC QD AC 3H AH QH 5C 6H 9D 6C 7D 7S 10C 3C 9C JH 2H 6D 9H 2S 4S QS 5S JS 6S 5H JD AS KS',0,0,'player',NULL,NULL);
INSERT INTO "games" VALUES(2,'duel',NULL,3,'winner-first','lose','4665892206859629321','3H 7C QS QC 2H AD 9S 9H 3S JH 7D KC 3D 5S 10D 2C 8D 5D 10S AS 4H 6C 8S 8C 2D 4S','10C AH 7H 4D 7S 9D 5H 10H JC 2S 6S 6D QD 4C QH KH 6H 5C JS KD 3C AC 8H 9C JD KS',1798502312,2,2,2,NULL,NULL,'high','steady','4D 7C QC AH 5H',0,0,'player',NULL,NULL);
INSERT INTO "games" VALUES(3,'duel',NULL,3,'winner-first','lose','5875275271748240822','3S 6C 9D KC KH 10H 7S AD QH 6H JC KD 10S JS QS 4C 8C 10C 2H 2D 7H 2S 5H QC 6S QD','JH AS 4D AH 9H 8H 6D 5D 9C 3D AC 2C 4H 3H KS 5S 10D 5C 7D JD 4S 8S 3C 8D 9S 7C',1798502312,3,4,2,NULL,NULL,'high','steady','4D 6C 3S 8H 6D 7S',0,1,'player',NULL,NULL);
CREATE TABLE settings (name TEXT PRIMARY KEY, value NOT NULL) WITHOUT ROWID;
INSERT INTO "settings" VALUES('duel_finished',1);
INSERT INTO "settings" VALUES('duel_game',3);
INSERT INTO "settings" VALUES('mode','duel');
INSERT INTO "settings" VALUES('toggled_mode','peace');
CREATE TABLE totals (
            category TEXT PRIMARY KEY,
            wins INTEGER NOT NULL,
            losses INTEGER NOT NULL,
            ties INTEGER NOT NULL,
            streak INTEGER NOT NULL,
            best_streak INTEGER NOT NULL,
            longest_game INTEGER NOT NULL,
            biggest_war INTEGER NOT NULL,
            deepest_comeback INTEGER NOT NULL
        ) WITHOUT ROWID;
INSERT INTO "totals" VALUES('duel easy',1,0,0,1,1,23,10,2);
CREATE INDEX games_by_deal ON games (substr(player, 1, 16));
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('games',3);
COMMIT;
