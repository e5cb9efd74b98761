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
INSERT INTO "games" VALUES(1,'war',NULL,3,'winner-first','lose','7','7C KC 6C KD 5H 9C AD 8C 2D 4H 2H QH QD 10H AC 5S 4D 9D 6D JH 10D 10S QC 7H 10C 7S','6H 9S 2S 9H 6S QS AS 8H 8D 7D 3D 4S JC 4C AH 3C KS 2C 3S 5D KH JS 3H 8S JD 5C',1798205507,99,45,0,'player','out-in-war','high','steady','',0,0,'player',NULL,NULL);
INSERT INTO "games" VALUES(2,'peace',NULL,3,'winner-first','lose',NULL,'AC 2H','KS 3D',1798205507,1,2,0,NULL,NULL,'high','steady','',0,0,'player',NULL,NULL);
INSERT INTO "games" VALUES(3,'war',NULL,3,'winner-first','lose','7','7C KC 6C KD 5H 9C AD 8C 2D 4H 2H QH QD 10H AC 5S 4D 9D 6D JH 10D 10S QC 7H 10C 7S','6H 9S 2S 9H 6S QS AS 8H 8D 7D 3D 4S JC 4C AH 3C KS 2C 3S 5D KH JS 3H 8S JD 5C',1798205507,24,29,15,NULL,NULL,'high','steady','',0,0,'player',NULL,NULL);
INSERT INTO "games" VALUES(4,'duel',NULL,3,'winner-first','lose','7','7C KC 6C KD 5H 9C AD 8C 2D 4H 2H QH QD 10H AC 5S 4D 9D 6D JH 10D 10S QC 7H 10C 7S','6H 9S 2S 9H 6S QS AS 8H 8D 7D 3D 4S JC 4C AH 3C KS 2C 3S 5D KH JS 3H 8S JD 5C',1798219533,2,2,2,NULL,NULL,'high','steady','2S 5H 6C 9H 6H',1,0,'player',NULL,NULL);
CREATE TABLE settings (name TEXT PRIMARY KEY, value NOT NULL) WITHOUT ROWID;
INSERT INTO "settings" VALUES('duel_game',4);
INSERT INTO "settings" VALUES('four_colours',1);
INSERT INTO "settings" VALUES('mode','duel');
INSERT INTO "settings" VALUES('peace_game',2);
INSERT INTO "settings" VALUES('toggled_mode','war');
INSERT INTO "settings" VALUES('war_finished',1);
INSERT INTO "settings" VALUES('war_game',3);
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
INSERT INTO "totals" VALUES('war',1,0,0,1,1,99,10,6);
CREATE INDEX games_by_deal ON games (substr(player, 1, 16));
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('games',4);
COMMIT;
