"""Network embeddings, recommenders, and entity encoders over several modalities."""
