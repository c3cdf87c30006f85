"""The stages of `fuse` under a job's settings: link, map, merge and resolve."""
