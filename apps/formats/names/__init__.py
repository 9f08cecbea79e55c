"""The last step of an upload: each run gets its variant, workload, concurrency and labels."""
