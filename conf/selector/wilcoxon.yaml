# Wilcoxon rank sum; Kruskal-Wallis for more classes
_target_: gridrun.selectors.filters.wilcoxon.Wilcoxon
