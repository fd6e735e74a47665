-- A photo is complete for a concept when whatever is not confirmed there is not that concept.
-- The rows of a retired concept stay, and count again when it is restored.
CREATE TABLE completeness (
    photo_id INTEGER NOT NULL REFERENCES photos ON DELETE CASCADE,
    concept_id INTEGER NOT NULL REFERENCES concepts ON DELETE CASCADE,
    provenance TEXT NOT NULL,
    PRIMARY KEY (photo_id, concept_id)
) WITHOUT ROWID;
CREATE INDEX completeness_by_concept ON completeness (concept_id);

-- The same for the earlier content of a changed file, beside its `shelved_verdicts`.
CREATE TABLE shelved_completeness (
    digest TEXT NOT NULL,
    -- The photo that took its place.
    photo_id INTEGER NOT NULL REFERENCES photos ON DELETE CASCADE,
    concept_id INTEGER NOT NULL REFERENCES concepts ON DELETE CASCADE,
    provenance TEXT NOT NULL,
    PRIMARY KEY (digest, concept_id)
) WITHOUT ROWID;
CREATE INDEX shelved_completeness_by_photo ON shelved_completeness (photo_id);

-- The cross-validated quality of each taught concept's default labels. NULL where it cannot be estimated.
CREATE TABLE quality (
    concept_id INTEGER PRIMARY KEY REFERENCES concepts ON DELETE CASCADE,
    precision REAL,
    recall REAL,
    photos INTEGER NOT NULL,
    boxes INTEGER NOT NULL
);

-- The photos that the last iteration found most worth boxing.
CREATE TABLE boxing_queue (
    photo_id INTEGER PRIMARY KEY REFERENCES photos ON DELETE CASCADE,
    worth REAL NOT NULL
);
CREATE INDEX boxing_queue_in_order ON boxing_queue (worth DESC, photo_id);
