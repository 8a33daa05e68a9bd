"""What runs in the model process: decoding, chunking, the networks, and writing."""
