# Random forest importance: mean decrease in Gini impurity
_target_: gridrun.selectors.embedded.forest.ForestGini
