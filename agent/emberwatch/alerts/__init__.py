"""From the outbox to people: one file per channel."""
