"""SPARQL over a run for many clients: its graph in a store on disk, and workers that can be stopped."""
