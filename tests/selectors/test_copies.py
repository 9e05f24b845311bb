import numpy as np

from gridrun.core.training import Training
from gridrun.selectors.statistics.copies import earlier_copies_first, originals

# Genes 0, 2 and 4 are identical, as are 1 and 5. Gene 3 has only the class means of gene 0.
DISTINCT = np.array([[1.0, 5, 2], [2, 6, 1], [3, 8, 3], [4, 7, 4]])
TRAIN = Training.of(DISTINCT.take([0, 1, 0, 2, 0, 1], axis=1), np.array([0, 0, 1, 1]))


def test_each_gene_is_traced_to_its_first_copy():
    assert originals(TRAIN).tolist() == [0, 1, 0, 3, 0, 1]


def test_copies_take_their_ranks_in_column_order():
    assert earlier_copies_first(TRAIN, np.array([4, 5, 3, 0, 1, 2])).tolist() == [0, 1, 3, 2, 5, 4]
    assert earlier_copies_first(TRAIN, np.array([4, 5, 3, 0])).tolist() == [0, 1, 3, 2]
