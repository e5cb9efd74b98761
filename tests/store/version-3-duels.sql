-- Seven Duels and a solved puzzle, as 0198dfc stored them.
PRAGMA application_id = 1346715971;
PRAGMA user_version = 3;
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
        , ace TEXT NOT NULL DEFAULT 'high', level TEXT NOT NULL DEFAULT 'steady', plays TEXT NOT NULL DEFAULT '', practice INTEGER NOT NULL DEFAULT 0, hinted INTEGER NOT NULL DEFAULT 0, seat TEXT NOT NULL DEFAULT 'player', opponent TEXT, shared_id TEXT, ties TEXT NOT NULL DEFAULT 'suit', peeked INTEGER NOT NULL DEFAULT 0, par INTEGER, daily TEXT);
INSERT INTO "games" VALUES(1,'duel',NULL,3,'winner-first','lose','1','QD 7C 9D 3C KS 6C KD 5C 5S 9S JH 7H 2S QC 5D 3S 6H 8H AH QH 4D 6S 9C 8S 3D QS','10D 5H 10S JC 10H 4H 7D 2D KC 9H AC 8D AD AS 4S 6D JS JD 2C 2H 10C 8C 3H 7S 4C KH',1798587261,17,14,38,'dealer','most-cards','high','bold','10H QD 7C 10D 7D KS 6C 10S 5H 9D KD KC AS 3C 4S 5S 9S 9H JC 5C 4H 4D 3D 4C 6D QC 5D 10C 2H 3S QH KH 2D QS',0,0,'player',NULL,NULL,'suit',0,NULL,NULL);
INSERT INTO "games" VALUES(2,'duel',NULL,3,'winner-first','lose','2','5D QH 5C 4C JC 4D 3C 9S JD AD 8S 8C 6C 10D 3H 4H 2C 5H 4S AC KS JS 9D KC 5S 10C','QC 8D 2D 7C KD KH 2H 6S QD AH 7H 3D 3S 10H 6H 6D JH 8H AS 7S 7D 2S 9C 10S 9H QS',1798587261,20,18,34,'dealer','most-cards','high','bold','8D JC 4C 7C QC QH 8S KD 3D 4D 3C 3S KH 2C 7H 8C 4S 8H 7S AC 5C 7D 2S 5D 5H 9C 10S JS 5S 9H JH KC 6C QS 2H 9D 10C AS 2D KS',0,1,'player',NULL,NULL,'suit',0,NULL,NULL);
INSERT INTO "games" VALUES(3,'duel',NULL,3,'winner-first','lose','3','QH 6H 3C QS QC 7H 8H QD 9S 8S 4S 8C 10D 2H 6S 10C JH 7S AD KS 4C JC 9C 5C AS 5H','KH 4H 8D 10S 6C 3S 7C KC 6D AC 2C 10H 4D 9H JS 2D JD 7D KD 3H AH 3D 5D 2S 9D 5S',1798587261,4,4,10,'dealer','resigned','high','bold','8D QC 3C 3S AC 6H 6C 7H',0,0,'player',NULL,NULL,'suit',0,NULL,NULL);
INSERT INTO "games" VALUES(4,'duel',NULL,3,'winner-first','lose','4','3C AS QD 7S 10H 8H JH KC KD 3S 4D KS AD 7H JS 2D 5C KH 3H 6D 10C 5S AH 8S JD 10S','2C 6C QH 4S 8D 5H 6H 7D 9H 9S 6S 9C 8C 4H QS QC 5D 3D 2S 4C AC 2H JC 9D 10D 7C',1798587261,23,36,12,'player','most-cards','high','bold','6C 7S 10H QH 5H 8H QD 2C KC 4S JH 6H 4D 6S 9C KD KS 7D 7H 8C 9H JS 3S 4H 9S AD 5C 5D QS KH 5S 8D 9D AH 8S 10D 7C 10S 3C 3D QC AS 2D 2H JC JD',1,0,'player',NULL,NULL,'suit',0,NULL,NULL);
INSERT INTO "games" VALUES(5,'duel',NULL,3,'winner-first','lose','5','QH 2D 2H 7S 3D 6C 5D 9S 3C 10D AS KH 2C 8D 2S 9D 7C 5H 3H 8C 7D AH KD 7H AC 10H','10S JC 5C QD 6H AD 8S 6S JD 5S 10C 4S QC 3S JH KC JS 4D KS QS 6D 8H 4C 9H 4H 9C',1798587261,17,18,34,'dealer','most-cards','high','bold','10S QH 3D 5C JC 2D 8S 9S 5D 6H JD 2H 10C 10D AS AD KS 2S JH 3C 6S 6C AC 4H 7S 9C 6D 7D 8C QD 5S 10H 3H QS',0,0,'dealer','friend','4f1c','suit',0,NULL,NULL);
INSERT INTO "games" VALUES(6,'duel',NULL,3,'winner-first','lose','3455571466790096887','5D 9H AH QC 10C 3D 10D 7C 6H 8D 5H JS 9D 9C 2H 4D 7D 3H JH 10H 5C KH 8S QS AS AD','2C QD 9S 6C KS 4C 6S 8H JD 2S 10S 4S 5S KC 4H 2D 7S AC 3S 6D KD 7H QH JC 8C 3C',1798587261,23,24,28,'dealer','most-cards','high','sharp','QD AH 3D 4C 6C 9H 5D 6S JD QC 6H 8H 2C 5H 7C 9S 5S 8D 9C 10S 2S 9D 2H 4H KC 4D 4S 7D 3H 3S AC 8S 2D 10C 10D JC 7S JH JS QH 3C QS AD 8C AS KS',0,0,'player',NULL,NULL,'suit',0,6,'2026-01-01');
INSERT INTO "games" VALUES(7,'duel',NULL,3,'winner-first','lose','6','9C JH 9D 2S QH 2C 3S KD 10C 6H 5S KC 8S 9H 4H 4S 10D 7H 7S 3C 2D 2H 8D AC KH 5D','7C AS AH KS JC QD 4D 3H 7D 6S JD 6C 5C 8H QS 6D AD 10S 8C 10H 4C 3D JS QC 9S 5H',1798587261,3,0,2,NULL,NULL,'high','bold','KS 2S QD QH JH JC',1,0,'player',NULL,NULL,'suit',0,4,NULL);
CREATE TABLE settings (name TEXT PRIMARY KEY, value NOT NULL) WITHOUT ROWID;
INSERT INTO "settings" VALUES('duel_finished',6);
INSERT INTO "settings" VALUES('duel_game',7);
INSERT INTO "settings" VALUES('mode','duel');
CREATE TABLE solved_puzzles (number INTEGER PRIMARY KEY);
INSERT INTO "solved_puzzles" VALUES(1);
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
INSERT INTO "totals" VALUES('duel bold',0,3,0,-3,0,20,10,0);
INSERT INTO "totals" VALUES('duel daily',0,1,0,-1,0,23,10,0);
INSERT INTO "totals" VALUES('duel friends',1,0,0,1,1,17,18,2);
CREATE INDEX games_by_deal ON games (substr(player, 1, 16));
CREATE UNIQUE INDEX first_tries ON games (daily) WHERE daily IS NOT NULL AND NOT practice;
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('games',7);
COMMIT;
