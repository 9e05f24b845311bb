# Logistic, linear or Cox regression with an elastic-net penalty, chosen in inner folds
_target_: gridrun.classifiers.elastic_net.ElasticNet
