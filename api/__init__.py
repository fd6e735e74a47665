"""The command line and the server. Each is a thin layer over `neil.KnowledgeBase`."""
