# The order in which genes enter an elastic net
_target_: gridrun.selectors.embedded.elastic_net.ElasticNetOrder
