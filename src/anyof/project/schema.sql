CREATE TABLE state (key TEXT PRIMARY KEY, value TEXT NOT NULL) STRICT;  -- values are JSON

-- What annotators see. An image is a file's name in the project's images folder.
CREATE TABLE items (position INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, text TEXT, image TEXT) STRICT;
-- The other feature columns, for runs of items.
CREATE TABLE features (first_item INTEGER PRIMARY KEY, parquet BLOB NOT NULL) STRICT;

CREATE TABLE labels (position INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, parent TEXT, description TEXT) STRICT;
-- JSON lists of names. An answer stays bound to its list, whatever labels are added later.
CREATE TABLE lists (id INTEGER PRIMARY KEY, labels TEXT NOT NULL UNIQUE) STRICT;

CREATE TABLE sources (name TEXT PRIMARY KEY, folded TEXT NOT NULL UNIQUE, errors TEXT, token TEXT UNIQUE) STRICT;

-- A question that has been handed out is never deleted, so that a late answer still finds it.
CREATE TABLE questions (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    item INTEGER NOT NULL REFERENCES items,
    kind TEXT NOT NULL,
    labels TEXT NOT NULL,  -- JSON
    node TEXT,
    chosen_by INTEGER NOT NULL,
    is_open INTEGER NOT NULL DEFAULT 1,
    holder TEXT,
    expires REAL NOT NULL DEFAULT 0
) STRICT;
CREATE INDEX open_questions ON questions (id, expires) WHERE is_open;
CREATE INDEX open_by_holder ON questions (holder) WHERE is_open;
CREATE INDEX open_by_item ON questions (item) WHERE is_open;

CREATE TABLE answers (
    id INTEGER PRIMARY KEY,
    fingerprint BLOB NOT NULL UNIQUE,
    -- Where the list was assumed: the same without it, since a file does not come to speak of labels added later.
    listless_fingerprint BLOB UNIQUE,
    question INTEGER REFERENCES questions,
    item INTEGER NOT NULL REFERENCES items,
    source TEXT NOT NULL REFERENCES sources,
    kind TEXT NOT NULL,
    list INTEGER NOT NULL REFERENCES lists,
    node TEXT,
    reply TEXT NOT NULL,  -- JSON
    chosen_by INTEGER NOT NULL,
    time TEXT,
    seconds REAL
) STRICT;
CREATE INDEX answers_by_item ON answers (item);
CREATE INDEX answers_by_question ON answers (question);
CREATE TRIGGER answers_are_kept BEFORE DELETE ON answers BEGIN SELECT RAISE(ABORT, 'answers are append-only'); END;
CREATE TRIGGER answers_are_final BEFORE UPDATE ON answers BEGIN SELECT RAISE(ABORT, 'answers are append-only'); END;

CREATE TABLE undone (answer INTEGER PRIMARY KEY REFERENCES answers) STRICT;
CREATE VIEW standing AS SELECT * FROM answers WHERE id NOT IN undone;

CREATE TABLE skips (item INTEGER NOT NULL REFERENCES items, source TEXT NOT NULL, PRIMARY KEY (item, source)) STRICT;
