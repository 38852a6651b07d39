BEGIN TRANSACTION;
CREATE TABLE preferences (name TEXT PRIMARY KEY, value TEXT NOT NULL);
INSERT INTO "preferences" VALUES('budget_nano_usd','5000000000');
CREATE TABLE results (key TEXT PRIMARY KEY, value TEXT NOT NULL);
INSERT INTO "results" VALUES('key','{"text": "Hola."}');
CREATE TABLE runs (
            id INTEGER PRIMARY KEY, time TEXT NOT NULL, command TEXT NOT NULL, model TEXT, settings TEXT NOT NULL,
            seed TEXT, mean_entropy REAL, seconds REAL NOT NULL, arguments TEXT NOT NULL, text_left_out INTEGER NOT NULL
        );
INSERT INTO "runs" VALUES(1,'2027-01-01T07:15:18+00:00','generate','2-gram','{"top_p": 0.9}','1',1.92906530237468665234e+00,6.99018066999997245147e-01,'["--seed", "1", "--top-p", "0.9"]',0);
CREATE TABLE spending (
            id INTEGER PRIMARY KEY, time TEXT NOT NULL, month TEXT NOT NULL, task TEXT NOT NULL, model TEXT NOT NULL,
            effort TEXT, nano_usd INTEGER NOT NULL, settled INTEGER NOT NULL, input_tokens INTEGER,
            output_tokens INTEGER, outcome TEXT
        );
INSERT INTO "spending" VALUES(1,'2027-01-01T07:15:18+00:00','2027-01','ask','claude-sonnet-5-5','low',1056000,1,48,96,'end_turn');
CREATE INDEX spending_by_month ON spending (month, nano_usd);
COMMIT;
PRAGMA user_version = 1;
