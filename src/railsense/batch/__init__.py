"""Many recordings at once: on every core or on a cluster, resuming where an earlier run ended."""
