"""Where a grid's Dask graph runs."""
