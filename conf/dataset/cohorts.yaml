# Several tables as one data set: set dataset.path, and any dataset.samples, to lists
_target_: gridrun.data.sources.cohorts.read_cohorts
