# voxflow run --profile cluster-generic. Copy this folder and put in your scheduler's commands.
executor: cluster-generic
cluster-generic-submit-cmd: >-
  sbatch --parsable --job-name=voxflow-{rule} --cpus-per-task={threads}
  --mem={resources.mem_mb} --time={resources.runtime} --output=.snakemake/slurm-%j.out
cluster-generic-cancel-cmd: scancel
jobs: 100
retries: 2  # Each retry doubles a job's memory and time.
latency-wait: 60
