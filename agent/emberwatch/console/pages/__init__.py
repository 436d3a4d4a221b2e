"""One module for each page: its handlers, and the `ROUTES` that lead to them."""
