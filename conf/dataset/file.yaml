# Your own table: set dataset.path, and if need be dataset.label, .samples and .group
_target_: gridrun.data.file.read_file
