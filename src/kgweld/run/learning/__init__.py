"""What `train` reads and writes: the facts of any source, and the model folder."""
