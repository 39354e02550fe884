name: dask
# The scheduler, as tcp://HOST:PORT.
address: null
# The run ends when the cluster has had no worker for this long.
wait_seconds: 3600
