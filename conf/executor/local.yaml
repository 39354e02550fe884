name: local
# The default is one for each core that has 4 GB of memory, within a container's or a Slurm job's limits.
workers: null
