# voxflow run --profile cluster-generic. Copy this folder and put in your scheduler's commands.
executor: cluster-generic
cluster-generic-submit-cmd: >-
  sbatch --parsable --job-name=voxflow-{rule} --cpus-per-task={threads}
  --mem={resources.mem_mb} --time={resources.runtime} --output=.snakemake/slurm-%j.out
# Takes a job's id and prints success, failed or running. Without it, a job that is killed is awaited for ever.
# Of a job that Slurm has forgotten, the output tells. A controller that does not answer is asked again.
cluster-generic-status-cmd: >-
  sh -c 'case $(squeue -h -a -t all -o %t -j "$0" 2>&1) in
  BF|CA|DL|F|NF|OOM|PR|TO) echo failed;;
  CD|""|*"Invalid job id"*) echo success;;
  *) echo running;;
  esac'
cluster-generic-cancel-cmd: scancel
jobs: 100
retries: 2  # Each retry doubles a job's memory and time.
latency-wait: 60
