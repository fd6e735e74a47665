"""How the vocabulary grew. A trigger counts it whenever an iteration is stored."""

from neil.graph.store.database import Database


def concepts_by_iteration(db: Database) -> dict[int, int]:
    """Iterations from before format 2 are missing."""
    return dict(db.execute("SELECT iteration, concepts FROM growth ORDER BY iteration"))
