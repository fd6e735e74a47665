-- What training adds to each concept's prior.
CREATE TABLE detectors (
    concept_id INTEGER PRIMARY KEY REFERENCES concepts ON DELETE CASCADE,
    coefficients BLOB NOT NULL,  -- little-endian float32
    slots BLOB NOT NULL  -- little-endian int64: the photos that it was trained on
);

-- What each product of the learner was made from, as a JSON object with a digest of each input.
CREATE TABLE fingerprints (product TEXT PRIMARY KEY, inputs TEXT NOT NULL) WITHOUT ROWID;

-- Photos that lost labels to an edit which has been undone, so that no input shows it. NULL is every photo.
CREATE TABLE relabelling (id INTEGER PRIMARY KEY AUTOINCREMENT, photo_id INTEGER REFERENCES photos ON DELETE CASCADE);

-- Format 2 kept these marks in settings. Its priors stay, and count as out of date.
INSERT INTO fingerprints SELECT iif(key = 'seeded', 'seed priors', key), '{"format": "2"}'
    FROM settings WHERE key IN ('seeded', 'web priors') AND value != 'null';
DELETE FROM settings WHERE key IN ('seeded', 'web priors', 'labelled', 'retrained', 'run');

-- The next iteration trains detectors in place of the exemplars, and gathers the input of mining again.
DELETE FROM arrays WHERE name = 'exemplars' OR name GLOB 'testimony *';
