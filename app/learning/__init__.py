"""The steps behind `KnowledgeBase.learn` and `learn_forever`."""
