def seed_concepts(*a):
    pass
