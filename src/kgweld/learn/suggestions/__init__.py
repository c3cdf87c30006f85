"""From any model's scores to facts that people can use: probabilities, reasons, and a search."""
