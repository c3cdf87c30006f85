"""What entities have besides links, as arrays: the features of texts, numbers and images."""
