"""Finding pictures by their look: features, the index of a folder, and the search's ranker."""
