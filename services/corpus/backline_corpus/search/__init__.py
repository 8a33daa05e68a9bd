"""Finding rulings: the index, the embedding model, ranking and the knowledge server."""
