# A Dask scheduler that is already running, at cluster.address
_target_: gridrun.cluster.remote.Remote
