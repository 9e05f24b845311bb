# Each class in turn gives its best gene, judged within cohorts and by how well they agree
_target_: gridrun.selectors.filters.across_cohorts.AcrossCohorts
