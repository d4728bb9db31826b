import json
import shutil
import threading
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from deap import tools
from halves import Halves, contents, cut, halves, line, ones
from sklearn.base import clone

import evoclust
from evoclust import Objective, evolve, make_toolbox
from evoclust._support.fingerprint import differences, fingerprint_of
from evoclust.checkpoint import read
from evoclust.islands import evolve_islands
from evoclust.problems import DBSCANRCProblem

RELEASED = Path(__file__).parents[1] / "data" / "checkpoints-v1"  # as 0.1.0 wrote them


@pytest.fixture
def path(tmp_path):
    return tmp_path / "run.npz"


def defined(source):
    """Return the `fitness` of `source`, as a notebook cell would define it."""
    scope = {"__name__": "__main__", "cut": cut}
    exec(source, scope)
    return scope["fitness"]


def assert_refused(path, message, run):
    before = path.read_bytes()
    with pytest.raises(ValueError, match=message) as caught:
        run()
    assert path.name in str(caught.value)
    assert path.read_bytes() == before


@pytest.mark.parametrize("fitness", [cut, [cut, Objective(ones, maximize=False)]])
def test_a_run_in_stages_equals_one_without_a_break(path, fitness):
    whole = evolve(halves(fitness), 10, 9, seed=1)
    for generations in (0, 4, 4, 9):
        staged = evolve(halves(fitness), 10, generations, seed=1, checkpoint=path)
    assert contents(staged.population) == contents(whole.population)
    assert [(c.digest, c.scores) for c in staged.front] == [
        (c.digest, c.scores) for c in whole.front
    ]
    columns = "gen", "best", "elite", "mean"
    assert staged.logbook.select(*columns) == whole.logbook.select(*columns)
    assert list(path.parent.iterdir()) == [path]


def test_resuming_repeats_no_generation_and_keeps_the_seed(path):
    first = evolve(halves(), 10, 3, checkpoint=path)
    seen = []
    note = [lambda population, logbook: seen.append(logbook[-1]["gen"])]
    second = evolve(halves(), 10, 5, checkpoint=path, callbacks=note)
    assert seen == [4, 5]
    assert second.seed == first.seed
    assert second.population == evolve(halves(), 10, 5, seed=first.seed).population


def test_a_converged_run_stays_as_it_is(path):
    run = partial(evolve, halves(), 10, 500, seed=0, tolerance=0, checkpoint=path)
    first, second = run(), run()
    assert len(first.logbook) < 500
    assert (second.logbook, second.population) == (first.logbook, first.population)


def test_ctrl_c_keeps_the_last_finished_generation(path):
    finished, calls = [], 0

    def impatient(relation, clustering):
        nonlocal calls
        calls += 1
        if calls == 45:
            raise KeyboardInterrupt
        return cut(relation, clustering)

    toolbox, note = halves(impatient), [lambda population, _: finished.append(contents(population))]
    with pytest.raises(KeyboardInterrupt):
        evolve(toolbox, 10, 12, seed=0, checkpoint=path, callbacks=note)
    assert len(read(path).log) == len(finished) > 2
    assert contents(read(path).population) == finished[-1]

    resumed = evolve(toolbox, 10, 12, seed=0, checkpoint=path)  # though `calls` has changed
    assert contents(resumed.population) == contents(evolve(halves(), 10, 12, seed=0).population)


def test_genomes_may_differ_in_length(path):
    def toolbox():
        problem = Halves(line())
        problem.representation = evoclust.Bits((10, 40))
        problem.decode = lambda genome: Halves.decode(problem, genome.ljust(24, b"\0")[:24])
        return make_toolbox(problem, cut, mate=tools.cxMessyOnePoint, mutate=lambda one: (one,))

    population = evolve(toolbox(), 10, 2, seed=0, checkpoint=path).population
    assert len(set(map(len, population))) > 1
    assert contents(read(path).population) == contents(population)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"toolbox": make_toolbox(Halves(line(seed=1)), cut)}, "other data"),
        ({"toolbox": make_toolbox(Halves(line(), flipped=True), cut)}, "settings.*flipped"),
        ({"toolbox": halves(ones)}, "another fitness"),
        ({"toolbox": halves([cut, ones])}, "another fitness"),
        ({"toolbox": halves(Objective(cut, maximize=False))}, "another fitness.*maximize"),
        ({"toolbox": halves(mate=tools.cxTwoPoint)}, "other operators.*mate"),
        ({"toolbox": halves(select=tools.selRandom)}, "other operators.*select"),
        ({"seed": 2}, "seed=1, not 2"),
        ({"population_size": 12}, "population_size=10, not 12"),
        ({"mutation_rate": 0.5}, "mutation_rate=1, not 0.5"),
        ({"generations": 1}, "at generation 2, past generations=1"),
    ],
)
def test_another_run_is_refused_by_name(path, change, message):
    settings = {"toolbox": halves(), "population_size": 10, "generations": 2, "seed": 1}
    evolve(**settings, checkpoint=path)
    assert_refused(path, message, lambda: evolve(**settings | change, checkpoint=path))


@pytest.mark.parametrize(
    "source",
    [
        "def fitness(r, c): return cut(r, c) + 0 * abs({})",
        "LIMIT = {}\ndef fitness(r, c): return cut(r, c) + 0 * LIMIT",
        "def helper(): return {}\ndef fitness(r, c): return cut(r, c) + 0 * helper()",
        "def fitness(r, c, unused={}): return cut(r, c)",
        "fitness = (lambda k: lambda r, c: cut(r, c) + 0 * k)({})",
        "class F:\n def __call__(self, r, c): return cut(r, c) + 0 * abs({})\nfitness = F()",
    ],
)
def test_an_edited_fitness_is_refused_and_a_moved_one_is_not(path, source):
    def run(text):
        return evolve(halves(defined(text)), 6, 1, seed=0, checkpoint=path)

    assert run(source.format(1)).population == run("\n# moved\n" + source.format(1)).population
    assert_refused(path, "another fitness", lambda: run(source.format(2)))


def test_a_change_that_no_hash_sees_shows_in_the_scores(path):
    weight = path.with_name("weight")
    toolbox = halves(lambda r, c: cut(r, c) * float(weight.read_text()))
    weight.write_text("1")
    evolve(toolbox, 6, 1, checkpoint=path)
    weight.write_text("2")
    assert_refused(path, "no longer gives", lambda: evolve(toolbox, 6, 2, checkpoint=path))


@pytest.mark.parametrize(
    "make",
    [
        lambda k: np.eye(3)[:, ::2] * k,
        lambda k: np.asfortranarray([[1, 2], [3, k]]),
        lambda k: np.array(["a", k], dtype=object),
        lambda k: np.float32(k),
        lambda k: pd.DataFrame({"name": ["a", "b"], "size": [1, k]}),
        lambda k: {"names": {"a", "b", str(k)}},
        lambda k: [*range(5000), k],
        lambda k: (threading.Lock(), partial(tools.mutFlipBit, indpb=k / 10)),
    ],
)
def test_fingerprints_tell_equal_values_from_unequal_ones(make):
    assert fingerprint_of(value=make(1)) == fingerprint_of(value=make(1))
    assert differences(fingerprint_of(value=make(1)), fingerprint_of(value=make(2)))


def test_a_damaged_file_is_refused_or_reads_as_before(path):
    population = contents(evolve(halves(), 6, 1, seed=0, checkpoint=path).population)
    whole, saved = path.read_bytes(), read(path)
    for content in (b"", b"name,x\n", whole[: len(whole) // 2], whole[:-30]):
        path.write_bytes(content)
        assert_refused(path, "damaged", lambda: evolve(halves(), 6, 2, checkpoint=path))

    refused = 0
    for place in range(0, len(whole), 23):
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 1]) + whole[place + 1 :])
        try:
            again = read(path)
        except ValueError:
            refused += 1
        else:  # the byte was one that nothing depends on, such as a date
            assert (again[:7], contents(again.population)) == (saved[:7], population)
            assert again.front[0].digest == saved.front[0].digest
    assert refused > 0.8 * len(whole) / 23


def test_a_pickled_array_is_never_loaded(path):
    class Noisy:
        def __reduce__(self):
            return Path.touch, (path.with_name("unpickled"),)

    np.savez(path, evoclust=np.array([Noisy()]))
    assert_refused(path, "not an evoclust checkpoint", lambda: evolve(halves(), checkpoint=path))
    assert not path.with_name("unpickled").exists()


def test_a_later_format_is_refused(path):
    np.savez(path, evoclust=np.frombuffer(json.dumps({"version": 3}).encode(), np.uint8))
    assert_refused(path, "format 3", lambda: evolve(halves(), checkpoint=path))


def test_a_missing_folder_is_refused_before_the_run(path):
    with pytest.raises(ValueError, match="folder"):
        evolve(halves(lambda r, c: 1 / 0), checkpoint=path / "run.npz")


def test_format_1_stays_readable():
    saved, toolbox = read(RELEASED / "halves.npz"), halves()
    assert (saved.seed, len(saved.population)) == (7, 6)
    assert [row["gen"] for row in saved.log] == [0, 1, 2, 3]
    assert saved.settings == {"population_size": 6, "crossover_rate": 0.8, "mutation_rate": 1}
    for individual in saved.population:
        assert individual.fitness.values == pytest.approx(toolbox.evaluate(individual))


def released(name, path):
    """Copy a checkpoint of format 1 to `path`, and return its content and its data."""
    shutil.copy(RELEASED / f"{name}.npz", path)
    return read(path), np.loadtxt(RELEASED / "points.csv", delimiter=",")


@pytest.mark.parametrize(
    ("name", "model"),
    [
        ("dbscan", evoclust.DBSCANRC()),
        ("front", evoclust.DBSCANRC(fitness=["dbcv", "coverage"])),
        ("smcr", evoclust.SMCR(3)),
        ("smcr-paper", evoclust.SMCR.paper(3)),
    ],
)
def test_format_1_resumes_with_the_present_scores(path, name, model):
    saved, points = released(name, path)
    model.set_params(population_size=6, checkpoint=path)
    with pytest.raises(ValueError, match="other data"):
        model.fit(points + 1)
    with pytest.raises(ValueError, match="another fitness"):
        clone(model).set_params(fitness="silhouette").fit(points)

    population = model.set_params(generations=2).fit(points).result_.population
    assert population == saved.population
    evaluate = make_toolbox(model._problem(evoclust.Relation(points)), model.fitness).evaluate
    for individual in population:
        assert individual.fitness.values == pytest.approx(evaluate(individual))

    result = model.set_params(generations=4).fit(points).result_
    assert (result.seed, result.logbook[:3], len(result.logbook)) == (7, saved.log, 5)
    assert (saved.version, read(path).version) == (1, 2)


@pytest.mark.parametrize(
    ("name", "fitness"), [("smcr-remote", None), ("smcr-remote-stress", "stress")]
)
def test_format_1_resumes_where_smcr_now_prefers_a_smaller_size(path, name, fitness):
    saved, _ = released(name, path)
    points = np.loadtxt(RELEASED / "remote.csv", delimiter=",")  # 10 points far from 250
    model = evoclust.SMCR(2, fitness=fitness, population_size=4, generations=2, checkpoint=path)
    for other in {"min_cluster_size": 10}, {"n_components": 3}:
        with pytest.raises(ValueError, match="other problem settings"):
            clone(model).set_params(**other).fit(points)

    assert model.fit(points).result_.population == saved.population
    evaluate = make_toolbox(model._problem(evoclust.Relation(points)), fitness).evaluate
    for individual in read(path).population:
        assert individual.fitness.values == pytest.approx(evaluate(individual))

    result = model.set_params(generations=4).fit(points).result_
    assert (result.seed, result.logbook[:3], len(result.logbook)) == (7, saved.log, 5)


def test_islands_of_format_1_resume(path):
    saved, points = released("islands", path)
    toolbox = make_toolbox(DBSCANRCProblem(points), "silhouette")
    result = evolve_islands(toolbox, 2, 4, 4, migration_interval=2, checkpoint=path)
    assert (result.logbook[:3], len(result.logbook)) == (saved.log, 5)


def test_a_multi_density_population_of_format_1_starts_afresh(path):
    saved, points = released("multi-density", path)
    before = path.read_bytes()
    with pytest.raises(ValueError, match="other problem settings"):
        evolve(make_toolbox(DBSCANRCProblem(points)), 6, 4, checkpoint=path)
    model = evoclust.MultiDensityRC(population_size=6, generations=4, checkpoint=path)
    with pytest.warns(UserWarning, match=r"starts afresh at generation 2.*run\.old\.npz"):
        result = model.fit(points).result_
    assert path.with_name("run.old.npz").read_bytes() == before
    assert (result.seed, result.logbook[:3], len(result.logbook)) == (7, saved.log, 5)
    assert model.n_clusters_ == 3
    assert model.fit(points).result_.population == result.population
    assert len(list(path.parent.iterdir())) == 2


@pytest.mark.parametrize("wrap", [lambda one: one, lambda one: 2 * one + Objective(ones)])
def test_a_revised_fitness_is_scored_again(path, wrap):
    before = evolve(halves(wrap(Objective(cut))), 6, 2, seed=0, checkpoint=path)
    toolbox = halves(wrap(Objective(lambda r, c: -cut(r, c), name="cut", revision="2")))
    after = evolve(toolbox, 6, 2, checkpoint=path)
    assert (after.population, after.logbook) == (before.population, before.logbook)
    scores = [toolbox.evaluate(individual) for individual in after.population]
    assert [individual.fitness.values for individual in read(path).population] == scores
    assert tuple(after.best.scores.values()) == max(scores)
    renamed = halves(wrap(Objective(ones, revision="3")))
    assert_refused(path, "another fitness", lambda: evolve(renamed, 6, 2, checkpoint=path))


def test_the_front_is_stored_as_it_was_decoded(path):
    points = np.loadtxt(RELEASED / "points.csv", delimiter=",")
    options = {"population_size": 8, "generations": 2, "random_state": 0, "checkpoint": path}
    for model in (evoclust.DBSCANRC(fitness=["dbcv", "coverage"]), evoclust.SMCR(3)):
        path.unlink(missing_ok=True)
        front = model.set_params(**options).fit(points).front_
        stored = read(path).front
        assert [(c.digest, c.scores, c.parameters) for c in stored] == [
            (c.digest, c.scores, c.parameters) for c in front
        ]


def test_islands_resume_between_and_at_migrations(path):
    run = partial(evolve_islands, halves(), 3, 6, migration_interval=3, seed=0)
    for generations in (0, 2, 3, 7, 10):
        staged = run(generations, checkpoint=path)
    assert contents(staged.population) == contents(run(10).population)
    assert_refused(path, "n_migrants=2, not 1", lambda: run(10, n_migrants=1, checkpoint=path))
    assert_refused(path, "island model", lambda: evolve(halves(), 6, 10, checkpoint=path))


@pytest.mark.parametrize(
    ("name", "other"),
    [
        ("DBSCANRC", {"max_noise": 0.5}),
        ("MultiDensityRC", {"max_noise": 0.5}),
        ("SMCR", {"n_clusters": 4}),
    ],
)
def test_the_estimators_resume(path, name, other):
    rng = np.random.default_rng(0)
    points = np.concatenate([rng.normal(centre, 0.5, (20, 2)) for centre in (0, 4, 8)])

    def fit(generations, **options):
        model = getattr(evoclust, name)(population_size=8, generations=generations, **options)
        return contents(model.fit(points).result_.population)

    fit(1, random_state=0, checkpoint=path)
    assert fit(3, checkpoint=path) == fit(3, random_state=0)
    assert_refused(path, "other problem settings", lambda: fit(3, checkpoint=path, **other))
