"""From a config to the files that a run needs, their keys, and the jobs that make them."""
