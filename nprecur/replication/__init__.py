"""The paper's Section 6, and the command line's jobs."""
