import random

import numpy as np
import pytest
from deap import tools

from evoclust.core.individual import BitIndividual
from evoclust.operators import (
    cross_one_point,
    cross_uniform,
    decode_integers,
    encode_integers,
    flip_bits,
    keep_best,
    keep_distinct,
    keep_undominated,
    merge_to_k,
    random_bits,
    repair_labels,
    rgf_reorder,
    split_to_k,
    to_fraction,
    to_integer,
)

CONTAINERS = [bytearray, list, np.array, lambda bits: np.array(bits, bool)]


@pytest.fixture(autouse=True)
def _seed():
    random.seed(0)


def labellings():
    """Yield random labels, with noise, gaps and huge values, and a number of clusters that fits."""
    for _ in range(300):
        names = random.choice([range(3), range(-1, 12), [-7, -1, 5, 2**40, 2**40 + 1]])
        labels = np.array([5, *random.choices(names, k=random.randrange(25))])
        yield labels, random.randint(1, np.count_nonzero(labels != -1))


def clusters(labels):
    return {frozenset(np.flatnonzero(labels == name)) for name in set(labels) - {-1}}


def first_appearances(labels):
    return [name for name in dict.fromkeys(labels) if name != -1]


def refines(fine, coarse):
    return all(any(part <= whole for whole in clusters(coarse)) for part in clusters(fine))


def test_reordering_keeps_the_partition():
    for labels, _ in labellings():
        ordered = rgf_reorder(labels)
        assert clusters(ordered) == clusters(labels)
        assert first_appearances(ordered) == list(range(len(clusters(labels))))


def test_repair_gives_k_clusters_in_order_and_leaves_those_alone():
    for labels, k in labellings():
        repaired = repair_labels(labels, k)
        assert first_appearances(repaired) == list(range(k))
        assert np.array_equal(repaired == -1, labels == -1)
        assert np.array_equal(repair_labels(repaired, k), repaired)


def test_split_only_splits_and_merge_only_merges():
    for labels, k in labellings():
        split, merged = split_to_k(labels, k), merge_to_k(labels, k)
        assert len(clusters(split)) == max(k, len(clusters(labels)))
        assert len(clusters(merged)) == min(k, len(clusters(labels)))
        assert refines(split, labels)
        assert refines(labels, merged)


@pytest.mark.parametrize("labels", [[0, 0, 0], [0, 1, 2]])
def test_repair_can_reach_every_partition(labels):
    seen = {tuple(repair_labels(labels, 2)) for _ in range(100)}
    assert seen == {(0, 0, 1), (0, 1, 0), (0, 1, 1)}


def test_repair_leaves_its_argument_alone():
    labels = np.array([3, 3, 1, 1], np.int32)
    repair_labels(labels, 3)
    assert labels.tolist() == [3, 3, 1, 1]


@pytest.mark.parametrize("labels", [bytearray([2, 0, 2]), (9, 8, 9), [True, False, True]])
def test_labels_may_be_any_sequence(labels):
    assert rgf_reorder(labels).tolist() == [0, 1, 0]


@pytest.mark.parametrize(
    ("labels", "k", "message"),
    [
        ([0, -1, 0], 3, "3 clusters of 2 entities"),
        ([], 1, "1 clusters of 0 entities"),
        ([0, 1], 0, "k must be"),
        ([0.5, 1], 1, "one integer per entity"),
        ([[0, 1]], 1, "one integer per entity"),
    ],
)
def test_impossible_repairs_are_refused(labels, k, message):
    with pytest.raises(ValueError, match=message):
        repair_labels(labels, k)


@pytest.mark.parametrize("width", [1, 3, 8, 24, 32])
def test_integers_are_coded_as_python_writes_them(width):
    numbers = [0, 2**width - 1, *(random.getrandbits(width) for _ in range(20))]
    bits = encode_integers(numbers, width)
    assert ["".join(map(str, row)) for row in bits] == [f"{n:0{width}b}" for n in numbers]
    assert decode_integers(bits).tolist() == numbers
    assert [to_integer(row.tobytes()) for row in bits] == numbers
    assert to_fraction(bits[1].tobytes()) == 1


@pytest.mark.parametrize(("number", "width"), [(8, 3), (-1, 3), (1.5, 3), (0, 0), (0, 33)])
def test_numbers_that_do_not_fit_are_refused(number, width):
    with pytest.raises(ValueError, match="bits"):
        encode_integers([number], width)


def test_gray_code():
    codes = encode_integers([n ^ (n >> 1) for n in range(512)], 9)
    assert [to_integer(code.tobytes(), gray=True) for code in codes] == list(range(512))


def test_random_bits_are_fair():
    bits = random_bits(100_001)
    assert len(bits) == 100_001
    assert np.mean(bits) == pytest.approx(0.5, abs=0.01)


@pytest.mark.parametrize("container", CONTAINERS)
def test_one_point_crossover_swaps_tails(container):
    cuts = set()
    for _ in range(50):
        first, second = cross_one_point(container([0] * 4), container([1] * 4))
        assert list(first) == sorted(first) == [1 - bit for bit in second]
        cuts.add(sum(second))
    assert cuts == {1, 2, 3}


@pytest.mark.parametrize("container", CONTAINERS)
def test_uniform_crossover_swaps_at_its_rate(container):
    first, second = container([0] * 100_000), container([1] * 100_000)
    cross_uniform(first, second, 0.2)
    assert np.mean(first) == pytest.approx(0.2, abs=0.01)
    assert np.not_equal(first, second).all()


@pytest.mark.parametrize("container", CONTAINERS)
@pytest.mark.parametrize("rate", [0, 1e-320, 0.3, 1])
def test_each_bit_flips_at_the_rate(container, rate):
    flipped = [list(flip_bits(container([0, 1, 0]), rate)[0]) for _ in range(2000)]
    assert np.mean(flipped, axis=0) == pytest.approx([rate, 1 - rate, rate], abs=0.04)


def test_bad_rates_and_lengths_are_refused():
    with pytest.raises(ValueError, match="between 0 and 1"):
        flip_bits([0], 2)
    with pytest.raises(ValueError, match="1 and 2 bits"):
        cross_one_point([0], [0, 1])


def test_survival_takes_copies_last():
    population = [BitIndividual([0], (-1.0,)) for _ in range(4)]
    for individual, score in zip(population, [3, 1, 1, 2], strict=True):
        individual.fitness.values = (score,)

    def scores(individuals):
        return [individual.fitness.values[0] for individual in individuals]

    assert scores(keep_best(population, 3)) == [1, 1, 2]
    assert scores(keep_distinct(population, 3, keep_best)) == [1, 2, 3]
    assert scores(keep_distinct(population, 4, keep_best)) == [1, 2, 3, 1]


@pytest.mark.parametrize("k", [9, 20, 30, 40])
@pytest.mark.parametrize("weights", [(1.0, -1.0), (1.0, 1.0, -1.0)])
def test_the_undominated_survivors_are_those_of_deaps_nsga2(k, weights):
    population = [BitIndividual([0], weights) for _ in range(40)]
    for individual, scores in zip(
        population, np.random.default_rng(k).random((40, 3)), strict=True
    ):
        individual.fitness.values = scores[: len(weights)]

    expected = tools.selNSGA2(population, k)
    assert set(map(id, keep_undominated(population, k))) == set(map(id, expected))
