"""The user's database: pictures seen, incidents, health and the outbox of alerts."""
