"""Running the agent with no terminal: the menu's launcher, and the supervisor behind it."""
