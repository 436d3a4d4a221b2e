"""Starting Emberwatch at login, in each system's own way. `control` is the way in."""
