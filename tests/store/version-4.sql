-- Format 4: the games of version-3.sql, with the daily deal's figure and a puzzle's first try.
PRAGMA application_id = 1346715971;
PRAGMA user_version = 4;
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
        , ace TEXT NOT NULL DEFAULT 'high', level TEXT NOT NULL DEFAULT 'steady', plays TEXT NOT NULL DEFAULT '', practice INTEGER NOT NULL DEFAULT 0, hinted INTEGER NOT NULL DEFAULT 0, seat TEXT NOT NULL DEFAULT 'player', opponent TEXT, shared_id TEXT, ties TEXT NOT NULL DEFAULT 'suit', peeked INTEGER NOT NULL DEFAULT 0, par INTEGER, daily TEXT, given_away REAL, habits TEXT);
INSERT INTO "games" VALUES(1,'war',NULL,3,'winner-first','lose','7','7C KC 6C KD 5H 9C AD 8C 2D 4H 2H QH QD 10H AC 5S 4D 9D 6D JH 10D 10S QC 7H 10C 7S','6H 9S 2S 9H 6S QS AS 8H 8D 7D 3D 4S JC 4C AH 3C KS 2C 3S 5D KH JS 3H 8S JD 5C',1798205507,99,45,0,'player','out-in-war','high','steady','',0,0,'player',NULL,NULL,'suit',0,NULL,NULL,NULL,NULL);
INSERT INTO "games" VALUES(2,'peace',NULL,3,'winner-first','lose',NULL,'AC 2H','KS 3D',1798205507,1,2,0,NULL,NULL,'high','steady','',0,0,'player',NULL,NULL,'suit',0,NULL,NULL,NULL,NULL);
INSERT INTO "games" VALUES(3,'war',NULL,3,'winner-first','lose','7','7C KC 6C KD 5H 9C AD 8C 2D 4H 2H QH QD 10H AC 5S 4D 9D 6D JH 10D 10S QC 7H 10C 7S','6H 9S 2S 9H 6S QS AS 8H 8D 7D 3D 4S JC 4C AH 3C KS 2C 3S 5D KH JS 3H 8S JD 5C',1798205507,24,29,15,NULL,NULL,'high','steady','',0,0,'player',NULL,NULL,'suit',0,NULL,NULL,NULL,NULL);
INSERT INTO "games" VALUES(4,'duel',NULL,3,'winner-first','lose','7','7C KC 6C KD 5H 9C AD 8C 2D 4H 2H QH QD 10H AC 5S 4D 9D 6D JH 10D 10S QC 7H 10C 7S','6H 9S 2S 9H 6S QS AS 8H 8D 7D 3D 4S JC 4C AH 3C KS 2C 3S 5D KH JS 3H 8S JD 5C',1798219533,2,2,2,NULL,NULL,'high','steady','2S 5H 6C 9H 6H',1,0,'player',NULL,NULL,'suit',0,NULL,NULL,NULL,NULL);
INSERT INTO "games" VALUES(5,'peace',NULL,3,'winner-first','lose','191642168','8S 3S AS 9C 10C QH QD 6C AH AD 3H 7D 5H KC 4C 4S 10D JC 10S 4D 2C 3D AC 2H QS 8D','6H 2S 5S 4H 5D JH KS 9D 7S JS QC 10H 9S 7H 6D 9H 5C 7C 8H 6S KD JD 8C 2D KH 3C',1798502151,26,28,24,'player','most-cards','high','steady','',0,0,'player',NULL,NULL,'carry',0,NULL,NULL,NULL,NULL);
INSERT INTO "games" VALUES(6,'duel',NULL,3,'winner-first','lose','3455571466790096887','5D 9H AH QC 10C 3D 10D 7C 6H 8D 5H JS 9D 9C 2H 4D 7D 3H JH 10H 5C KH 8S QS AS AD','2C QD 9S 6C KS 4C 6S 8H JD 2S 10S 4S 5S KC 4H 2D 7S AC 3S 6D KD 7H QH JC 8C 3C',1798502151,23,22,30,'dealer','most-cards','high','sharp','QD 5D 4C 3D 6C 9H 7C 8H 2C 6H 8D 9S 2S 5H 10C JD 6S 9D 9C 10S 4H 2H 4S 4D 10D KC 2D 5C 10H KD 5S 8S JS QH 7H QC QS KS JC KH AD 3C AH 6D AS 8C',0,0,'player',NULL,NULL,'suit',0,6,'2026-01-01',9.5,'[["gives-up-tricks", 2, 2.95], ["leads-low", 3, 3.11], ["leads-low-in-war", 1, 3.35]]');
INSERT INTO "games" VALUES(7,'duel',NULL,3,'winner-first','lose','5','QH 2D 2H 7S 3D 6C 5D 9S 3C 10D AS KH 2C 8D 2S 9D 7C 5H 3H 8C 7D AH KD 7H AC 10H','10S JC 5C QD 6H AD 8S 6S JD 5S 10C 4S QC 3S JH KC JS 4D KS QS 6D 8H 4C 9H 4H 9C',1798502151,2,0,4,NULL,NULL,'high','master','10S 2D JC 2H 8S',1,0,'player',NULL,NULL,'suit',0,4,NULL,NULL,NULL);
CREATE TABLE settings (name TEXT PRIMARY KEY, value NOT NULL) WITHOUT ROWID;
INSERT INTO "settings" VALUES('duel_finished',6);
INSERT INTO "settings" VALUES('duel_game',7);
INSERT INTO "settings" VALUES('four_colours',1);
INSERT INTO "settings" VALUES('mode','peace');
INSERT INTO "settings" VALUES('peace_finished',5);
INSERT INTO "settings" VALUES('peace_game',2);
INSERT INTO "settings" VALUES('toggled_mode','peace');
INSERT INTO "settings" VALUES('war_finished',1);
INSERT INTO "settings" VALUES('war_game',3);
CREATE TABLE solved_puzzles (number INTEGER PRIMARY KEY, first_try INTEGER NOT NULL DEFAULT 0);
INSERT INTO "solved_puzzles" VALUES(1,1);
INSERT INTO "solved_puzzles" VALUES(12,0);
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
INSERT INTO "totals" VALUES('duel daily',0,1,0,-1,0,23,10,0);
INSERT INTO "totals" VALUES('peace',1,0,0,1,1,26,0,0);
INSERT INTO "totals" VALUES('war',1,0,0,1,1,99,10,6);
CREATE TABLE tried_puzzles (number INTEGER PRIMARY KEY, tries INTEGER NOT NULL);
INSERT INTO "tried_puzzles" VALUES(1,1);
CREATE INDEX games_by_deal ON games (substr(player, 1, 16));
CREATE UNIQUE INDEX first_tries ON games (daily) WHERE daily IS NOT NULL AND NOT practice;
CREATE INDEX finished_duels ON games (id) WHERE mode = 'duel' AND reason IS NOT NULL;
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('games',7);
COMMIT;
