name: local
# The default is one for each core, with 4 GB of memory each.
workers: null
