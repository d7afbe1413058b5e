scheduler: greedy
rerun-incomplete: true
# Index names hash all inputs, settings and code, so Snakemake's other triggers would only repeat work.
rerun-triggers: mtime
# voxflow locks the results folder itself, with a lock that dies with its run.
nolock: true
