# What format 3 adds to the base of 2.yaml, so that again every table is filled. Once released, it never changes.
shards: {}
tables:
  completeness:
    - [photo_id, concept_id, provenance]
    - [5, 1, &person '["person", "an editor", "2027-01-03T10:00:00+00:00"]']
    - [1, 5, *person]
  shelved_completeness: [[digest, photo_id, concept_id, provenance], [{sha256: old content}, 1, 1, *person]]
  quality: [[concept_id, precision, recall, photos, boxes], [1, null, 0.5, 2, 2]]
  boxing_queue: [[photo_id, worth], [2, 0.75]]
  detectors:
    - [concept_id, coefficients, slots]
    # Two numbers for each view, then 144 for the size of a box, a bias and the weight of the prior score.
    - [1, {f4: [0.5, -0.25, 0.5, -0.25,
                0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0,
                0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0,
                0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0,
                0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0,
                0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0,
                0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0,
                -0.1, 0.2]}, {i8: [0, 2]}]
  fingerprints: [[product, inputs], [detectors, '{"prior 1": "2417351208", "teaching 1": "5c1e09b7d2a4f863"}']]
  relabelling: [[id, photo_id], [1, 2], [2, null]]
