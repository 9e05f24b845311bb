# Your own table: set dataset.path, and if need be dataset.label, .samples and .group
_target_: gridrun.data.sources.file.read_file
