"""Where a data set comes from: a file, memory, the catalogue or a simulation."""
