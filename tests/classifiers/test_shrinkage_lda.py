"""shrinkage_lda, diagonal_lda and averaged_lda."""

import numpy as np
import pytest
from scipy.spatial.distance import mahalanobis
from scipy.special import softmax
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.metrics import balanced_accuracy_score
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import NearestCentroid

from gridrun.classifiers.plugin import as_classifier
from gridrun.core.training import Training
from gridrun.selectors.plugin import as_selector
from tests.helpers import planted

NAMES = ["shrinkage_lda", "diagonal_lda", "averaged_lda"]


def correlated(n_genes, n_classes=2, n_samples=50):
    """Training rows and test rows whose genes share a factor and differ in scale."""
    data = planted(n_samples + 20, n_genes, n_classes, shift=0.5)
    random = np.random.default_rng(1)
    X = (data.X + random.normal(size=(len(data.y), 1))) * random.lognormal(size=n_genes)
    return Training.of(X[:n_samples], data.y[:n_samples]), X[n_samples:]


def means_and_covariance(train, shrinkage):
    lda = LinearDiscriminantAnalysis(solver="lsqr").fit(train.X, train.y)
    pooled = lda.covariance_ * len(train.y) / (len(train.y) - len(train.counts))
    return lda.means_, (1 - shrinkage) * pooled + shrinkage * np.diag(pooled.diagonal())


@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize("n_genes", [8, 120])
@pytest.mark.parametrize("shrinkage", [0.3, None])
def test_it_is_the_nearest_mean_by_scipys_mahalanobis_distance(shrinkage, n_genes, n_classes):
    train, test = correlated(n_genes, n_classes)
    means, covariance = means_and_covariance(train, shrinkage or 300 / (350 - n_classes))
    precision = np.linalg.inv(covariance)
    distances = np.array([[mahalanobis(row, mean, precision) for mean in means] for row in test])
    ours = as_classifier("shrinkage_lda", shrinkage=shrinkage, threshold=0).classify(train, test)
    np.testing.assert_allclose(ours.scores, softmax(-(distances**2) / 2, axis=1), atol=1e-9)


def test_diagonal_lda_is_naive_bayes_with_pooled_variances():
    train, test = correlated(30, 3)
    bayes = GaussianNB(priors=np.full(3, 1 / 3)).fit(train.X, train.y)
    bayes.var_[:] = means_and_covariance(train, 1)[1].diagonal()
    scores = as_classifier("diagonal_lda").classify(train, test).scores
    np.testing.assert_allclose(scores, bayes.predict_proba(test), atol=1e-9)


def test_the_cut_off_is_halfway_between_shrunken_centroids():
    train, _ = correlated(30)
    X = train.X + train.y[:, None] * np.linspace(0, 2, 30)
    X /= np.sqrt(means_and_covariance(Training.of(X, train.y), 1)[1].diagonal())
    # scikit-learn adds the median deviation to each gene's own, which doubles them here.
    centroids = NearestCentroid(shrink_threshold=1).fit(X, train.y).centroids_
    middle = centroids.mean(axis=0, keepdims=True)
    scores = as_classifier("shrinkage_lda").classify(Training.of(X, train.y), middle).scores
    np.testing.assert_allclose(scores, 0.5)


@pytest.mark.parametrize(
    ("clear_gene", "sizes"), [(19, [20, 50, 100, 120]), (20, [50, 100, 120]), (110, [120])]
)
def test_the_average_is_over_the_sizes_that_hold_every_clear_gene(clear_gene, sizes):
    train, test = correlated(120)
    train.X[:, clear_gene] += 2 * train.X[:, clear_gene].std() * train.y
    margins = []
    for size in sizes:
        panel = train.genes(np.arange(size))
        means, covariance = means_and_covariance(panel, 300 / 348)
        scores = as_classifier("shrinkage_lda").classify(panel, test[:, :size]).scores
        distance = mahalanobis(*means, np.linalg.inv(covariance))
        margins.append(np.log(scores[:, 1] / scores[:, 0]) / distance)
    scores = as_classifier("averaged_lda").classify(train, test).scores
    np.testing.assert_allclose(np.log(scores[:, 1] / scores[:, 0]), np.mean(margins, axis=0))


def test_a_rare_class_is_found_with_a_panel_that_is_mostly_noise():
    y = np.repeat([0, 1, 0, 1], [180, 20, 200, 200])
    X = np.random.default_rng(0).normal(size=(600, 4000))
    X[:, :30] += 0.9 * y[:, None]
    train = Training.of(X[:200], y[:200])
    genes = as_selector("mahalanobis").select(train, 200)

    def accuracy(classifier):
        labels = classifier.classify(train.genes(genes), X[200:, genes]).labels
        return balanced_accuracy_score(y[200:], labels)

    assert accuracy(as_classifier("averaged_lda")) > 0.88
    assert accuracy(as_classifier("shrinkage_lda", threshold=0)) < 0.7


@pytest.mark.parametrize("name", NAMES)
def test_units_and_constant_genes_change_nothing(name):
    train, test = correlated(10, 3)

    def altered(X, constant):
        return np.column_stack([X * np.logspace(-6, 6, 10) + 1, np.full(len(X), constant)])

    scores = as_classifier(name).classify(
        Training.of(altered(train.X, 0.1), train.y), altered(test, 9)
    )
    np.testing.assert_allclose(scores[1], as_classifier(name).classify(train, test)[1], atol=1e-8)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", NAMES)
def test_genes_without_noise(name):
    classify, y = as_classifier(name).classify, np.arange(3)
    assert classify(Training.of(np.eye(3, 8), y), np.eye(3, 8)).labels.tolist() == [0, 1, 2]
    np.testing.assert_allclose(
        classify(Training.of(np.ones((3, 8)), y), np.eye(3, 8)).scores, 1 / 3
    )
