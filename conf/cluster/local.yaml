# This machine's cores
_target_: gridrun.cluster.local.Local
