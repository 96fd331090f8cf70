"""The Files step of a study: files from the user."""
