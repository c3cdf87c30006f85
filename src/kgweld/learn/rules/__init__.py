"""Horn rules: finding them, counting them, applying them, and saying which one predicts a fact."""
