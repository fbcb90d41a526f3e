# Each rule states its own threads, memory, runtime and GPU. See docs/cluster.md.
executor: slurm
jobs: 32
max-threads: 8
retries: 2  # each with twice the memory and time; training resumes from its checkpoint
latency-wait: 60
slurm-status-command: squeue  # works whether or not the cluster has accounting

# default-resources:
#   slurm_account: my_account
#   slurm_partition: "'gpu' if resources.get('gpu') else 'cpu'"
