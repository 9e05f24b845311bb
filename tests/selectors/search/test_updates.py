"""Single updates with fixed random numbers, against values worked out from the definitions."""

from math import exp
from types import SimpleNamespace

import numpy as np
import pytest

from gridrun.selectors.plugin import as_selector
from gridrun.selectors.search.annealing import neighbours
from gridrun.selectors.search.loop import Record
from gridrun.selectors.search.swarms import encircle, forage, social_forces


class Dice:
    """Stands in for a generator: each call gives the next of the values, in the shape asked."""

    def __init__(self, *values):
        self.values = iter(values)

    def random(self, shape):
        return np.broadcast_to(np.array(next(self.values), float), shape).copy()

    standard_exponential = random


def masks(*rows):
    return np.array([[bit == "1" for bit in row] for row in rows])


def bits(subsets):
    return ["".join(str(int(bit)) for bit in row) for row in subsets]


def moves(name, rows, costs, dice, progress=0.0, **parameters):
    subsets, costs = masks(*rows), np.array(costs)
    record = Record(subsets, costs)
    record.progress = progress
    return as_selector(name, pool="anova", **parameters).moves(subsets, costs, record, dice)


def test_wolves_encircle_as_the_formula_says():
    random = np.random.default_rng(0)
    wolves, leaders = random.random((4, 9)) < 0.5, random.random((3, 9)) < 0.5
    draws = random.integers(0, 2**16, (6, 36), np.uint16)
    u = draws.reshape(2, 3, 4, 9) / 2**16
    A, C, L = 1.3 * (2 * u[0] - 1), 2 * u[1], leaders[:, None]
    expected = (L - A * np.abs(C * L - wolves)).mean(axis=0)
    assert encircle(wolves, leaders, 1.3, draws) == pytest.approx(expected)


@pytest.mark.parametrize(("draw", "wolf"), [(0.15, "1110"), (0.17, "1100"), (0.85, "1000")])
def test_at_the_end_a_wolf_follows_the_leaders_vote(draw, wolf):
    # The transfer function at 1, 2/3, 1/3 and 0 is 0.993, 0.841, 0.159 and 0.007.
    dice = Dice(draw)
    dice.bit_generator = SimpleNamespace(random_raw=np.random.PCG64(0).random_raw)
    pack = moves("gwo", ["1110", "1100", "1000"], [0.1, 0.2, 0.3], dice, progress=1.0)
    assert bits(next(pack)) == [wolf] * 3


@pytest.mark.parametrize(("draw", "second"), [(0.26, "11"), (0.27, "10"), (0.74, "00")])
def test_a_particle_is_pulled_towards_the_best(draw, second):
    # Velocities are 2 × 0.5 × (+1, −1), and their sigmoids 0.731 and 0.269.
    dice = Dice([[[0.9]], [[0.5]], [[draw]]])
    assert bits(next(moves("pso", ["10", "01"], [0.1, 0.2], dice)))[1] == second


@pytest.mark.parametrize(("draw", "third"), [(0.84, "1"), (0.85, "0")])
def test_a_particle_keeps_its_inertia_and_remembers_its_own_best(draw, third):
    # Velocity 1, then 0.9 × 1 + 2 × 0.1 × (0 − 1) = 0.7, then 0.9 × 0.7 + 2 × 0.535 = 1.7.
    dice = Dice([[[0]], [[0.5]], [[0]]], [[[0.1]], [[0]], [[0.99]]], [[[0.9]], [[0.535]], [[draw]]])
    swarm = moves("pso", ["1", "0"], [0.1, 0.2], dice)
    next(swarm)
    swarm.send(np.array([0.1, 0.3]))
    assert bits(swarm.send(np.array([0.1, 0.2])))[1] == third


def test_parents_cross_at_one_point_and_children_mutate():
    mothers, fathers, crossing, cut = [0.1, 0.9], [0.9, 0.1], [0.79, 0.81], [0.3, 0.3]
    dice = Dice([mothers, fathers, crossing, cut], [0.5, 0.5, 0.5, 0.011, 0.009])
    assert bits(next(moves("ga", ["11111", "00000"], [0.2, 0.2], dice))) == ["11001", "00001"]


def test_the_best_parent_outlives_worse_children():
    clones = [[0.1, 0.9], [0.1, 0.9], [0.9, 0.9], [0, 0]]
    generations = moves("ga", ["110", "000"], [0.1, 0.5], Dice(clones, 0, clones, 0.5))
    assert bits(next(generations)) == ["001", "111"]
    assert bits(generations.send(np.array([0.9, 0.3]))) == ["110", "111"]


def test_adaptive_rates_fall_towards_the_best():
    search, costs = as_selector("mimaga", pool="anova"), np.array([0.1, 0.2, 0.6])
    assert search.crossover_rates(costs) == pytest.approx([0, 0.3, 0.3])
    assert search.mutation_rates(costs, 10) == pytest.approx([0, 0.045, 0.0001])
    assert search.crossover_rates(np.full(2, 0.1)) == pytest.approx([0.6, 0.6])


def test_a_neighbour_adds_swaps_or_drops_one_gene():
    draws = np.array([[0.1, 0.5, 0.9], [0.5, 0.0, 0.9], [0.9, 0.5, 0.0]])
    assert bits(neighbours(masks(*["10010"] * 3), draws)) == ["10110", "11000", "00010"]


def test_a_chain_accepts_a_small_rise_until_it_cools():
    add = [0.1, 0, 0]
    dice = Dice(add, 1.0, add, 1.0, add)
    chain = moves("annealing", ["1000"], [0.1], dice, temperature=0.02, cooling=0.5)
    assert bits(next(chain)) == ["1100"]
    assert bits(chain.send(np.array([0.115]))) == ["1110"]
    assert bits(chain.send(np.array([0.130]))) == ["1110"]


def test_a_bee_steps_along_its_difference_from_another_source():
    sources = np.array([[0.6, 0.2, 0.9], [0.0, 0.0, 0.0], [0.2, 0.6, 0.1]])
    trial = forage(sources, np.array([0]), Dice(0.7, [0.75, 0.25, 1.0]))
    assert trial[0] == pytest.approx([0.8, 0.4, 1.0])


def test_a_bee_leaves_a_source_at_the_limit():
    dice = Dice(0.5, 0, 0.5, 0.1, 0, 0.5, [0.9, 0.1, 0.9], 0.5)
    colony = moves("bee_colony", ["110", "011"], [0.1, 0.2], dice, limit=3)
    assert bits(next(colony)) == ["110", "011"]
    assert bits(colony.send(np.array([0.1, 0.2]))) == ["110", "110"]
    assert bits(colony.send(np.array([0.1, 0.1]))) == ["101"]


def test_grasshoppers_pull_along_the_line_between_them():
    pull = 0.5 * exp(-2.5 / 1.5) - exp(-2.5)
    forces = social_forces(np.array([[0.0, 0.0], [0.3, 0.4], [0.3, 0.4]]))
    assert forces == pytest.approx(pull * np.array([[1.2, 1.6], [-0.6, -0.8], [-0.6, -0.8]]))


@pytest.mark.parametrize(("progress", "landed"), [(0.0, ["01", "10"]), (0.8, ["10", "10"])])
def test_grasshoppers_land_nearer_the_target_as_time_goes_on(progress, landed):
    # The target is (0.75, 0.25), and the forces are ±(−1, 1) once scaled.
    swarm = moves("grasshopper", ["10", "01"], [0.1, 0.2], Dice(0.5, 1.0), progress)
    assert bits(next(swarm)) == landed


def test_stars_fall_and_one_that_arrives_is_redrawn():
    # tanh passes 0.6 at 0.693.
    dice = Dice([0.70, 0.69, 0.30, 0.31], [0.1, 0.9, 0.1, 0.9])
    assert bits(next(moves("black_hole", ["1100", "0011"], [0.1, 0.2], dice))) == ["0101", "1010"]
