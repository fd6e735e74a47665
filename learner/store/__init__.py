"""The vectors on disk: records, shards, their integrity, and forgetting."""
