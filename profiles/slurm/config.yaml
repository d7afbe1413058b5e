# voxflow run --profile slurm. Copy this folder to add your site's settings.
executor: slurm
jobs: 100
retries: 2  # Each retry doubles a job's memory and time.
latency-wait: 60
# default-resources:
#   slurm_account: my-account
#   slurm_partition: my-partition
