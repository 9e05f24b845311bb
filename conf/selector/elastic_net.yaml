# The order in which genes enter an elastic net
_target_: gridrun.selectors.elastic_net.ElasticNetOrder
