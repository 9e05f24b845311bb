"""Running on SLURM: Dask workers that a `driver` keeps up, or a `job_array`."""
