"""Studies as cached Snakemake jobs."""
