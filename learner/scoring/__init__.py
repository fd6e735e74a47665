"""From vectors to scores and labels."""
