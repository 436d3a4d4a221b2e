"""The steps of build.py. Each system's module has `finish_app`, `pack` and `release_name`."""
