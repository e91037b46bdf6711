-- Format 1 of games.sqlite. Every release must open it, so never change this file.
BEGIN TRANSACTION;
CREATE TABLE games (
        player INTEGER PRIMARY KEY AUTOINCREMENT,
        id TEXT NOT NULL UNIQUE,
        token_sha256 TEXT NOT NULL,
        code_name TEXT NOT NULL,
        condition TEXT NOT NULL,
        rate REAL NOT NULL,
        started REAL NOT NULL,
        deadline REAL NOT NULL,
        answers TEXT,
        trials TEXT NOT NULL,
        luck TEXT NOT NULL
    );
INSERT INTO "games" VALUES(1,'game1','3c469e9d6c5875d37a43f353d4f88e61fcf812c66eee3457465a40b0da4153e0','Heron','none',0.0,1000.0,3700.0,'{"experience":"no"}','[[[50,60,1],[5,10,2],[70,3,3],[20,90,4],[99,9,5]],[[1,80,6],[60,61,7],[30,22,8],[44,4,9],[12,33,10]]]','[0.01,0.7]');
INSERT INTO "games" VALUES(2,'game2','3c469e9d6c5875d37a43f353d4f88e61fcf812c66eee3457465a40b0da4153e0','Otter','fixed',0.05,1000.0,3700.0,NULL,'[[[50,60,1],[5,10,2],[70,3,3],[20,90,4],[99,9,5]],[[1,80,6],[60,61,7],[30,22,8],[44,4,9],[12,33,10]]]','[0.01,0.7]');
CREATE TABLE moves (
        player INTEGER NOT NULL REFERENCES games ON DELETE CASCADE,
        trial INTEGER NOT NULL,
        choice INTEGER NOT NULL,
        passed INTEGER NOT NULL,
        obfuscated INTEGER NOT NULL,
        time REAL NOT NULL,
        PRIMARY KEY (player, trial)
    ) WITHOUT ROWID;
INSERT INTO "moves" VALUES(1,1,1,1,0,1005.0);
INSERT INTO "moves" VALUES(1,2,0,0,0,1009.5);
CREATE INDEX games_by_condition ON games (condition);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('games',2);
COMMIT;
PRAGMA user_version = 1;
