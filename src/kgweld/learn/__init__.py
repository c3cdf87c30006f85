"""Link prediction. Torch is imported only by `training` and by the models that are networks."""
