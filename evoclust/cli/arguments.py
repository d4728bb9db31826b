"""The commands and their options."""

import argparse
import csv
import re
from typing import Any, NoReturn

METHODS = {"multi-density": "MultiDensityRC", "dbscan": "DBSCANRC", "smcr": "SMCR"}

_CLUSTER_EXAMPLES = """\
  evoclust cluster distances.csv -o labels.csv --plot overview.png
  evoclust cluster identities.tsv --kind similarity --clusters 3-8 -o labels.csv
  evoclust cluster patients.xlsx --describe ward --missing drop -o labels.csv
  evoclust cluster places.csv --columns lat,lon --method dbscan --json -o labels.csv
  evoclust cluster cells.csv --known some.csv --levels --summary clusters.csv --save model.npz
"""
_PREDICT_EXAMPLES = """\
  evoclust predict model.npz new.csv -o labels.csv
"""
_SCORE_EXAMPLES = """\
  evoclust score distances.csv labels.csv
  evoclust score table.csv labels.csv --fitness silhouette --fitness coverage --json
"""


class _Parser(argparse.ArgumentParser):
    def __init__(self, *, epilog: str, **options: Any) -> None:
        super().__init__(
            epilog=f"examples:\n{epilog}",
            formatter_class=argparse.RawDescriptionHelpFormatter,
            **options,
        )

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"evoclust: error: {message} (see {self.prog} --help)\n")


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> None:
        from importlib.metadata import version

        print("evoclust", version("evoclust"))
        parser.exit()


def make_parser() -> argparse.ArgumentParser:
    """Return the parser of the whole command line."""
    parser = _Parser(
        prog="evoclust",
        description="Cluster a distance matrix, a similarity matrix or a feature table.",
        epilog=_CLUSTER_EXAMPLES + _PREDICT_EXAMPLES + _SCORE_EXAMPLES,
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    cluster = commands.add_parser(
        "cluster",
        help="find clusters and noise",
        usage="%(prog)s FILE [-o LABELS] [options]",
        description="Find clusters and write the columns id,cluster; noise is -1.",
        epilog=_CLUSTER_EXAMPLES,
    )
    _add_outputs(cluster.add_argument_group("output"))
    _add_search(cluster.add_argument_group("search"))
    _add_knowledge(cluster.add_argument_group("what you know"))
    _add_preparation(_add_input(cluster))

    predict = commands.add_parser(
        "predict",
        help="place new entities in saved clusters",
        usage="%(prog)s MODEL FILE [-o LABELS] [options]",
        description="Write id,cluster,probability,outlier_score for new entities. FILE has the "
        "fitted columns; after a fit to a matrix, a column for each fitted entity or a list of "
        "pairs.",
        epilog=_PREDICT_EXAMPLES,
    )
    predict.add_argument("model", metavar="MODEL", help="what `evoclust cluster --save` wrote")
    _add_labels(predict)
    _add_input(predict)

    score = commands.add_parser(
        "score",
        help="score labels that you already have",
        usage="%(prog)s FILE LABELS [options]",
        description="Score a clustering of FILE, by the default fitness and DBCV.",
        epilog=_SCORE_EXAMPLES,
    )
    _add_preparation(_add_input(score))
    add = score.add_argument
    add("labels", metavar="LABELS", help="ids and labels, or labels alone in order; noise is -1")
    add("--label-column", metavar="NAME", help="the column of LABELS to score")
    add("--label-encoding", metavar="NAME", help="the encoding of LABELS (default: UTF-8)")
    add(
        "--fitness",
        action="append",
        metavar="NAME",
        help="a criterion in place of valleys and dbcv; repeatable",
    )
    add("--json", action="store_true", help="print the scores as JSON")
    return parser


def _add_labels(group: Any) -> None:
    add = group.add_argument
    add("-o", "--output", metavar="LABELS", help="a .csv, .tsv or .xlsx file (default: print CSV)")
    add("--json", action="store_true", help="print the summary as JSON")


def _add_outputs(group: Any) -> None:
    _add_labels(group)
    add = group.add_argument
    add("--probabilities", action="store_true", help="add the column probability")
    add("--outlier-scores", action="store_true", help="add the column outlier_score")
    add("--levels", action="store_true", help="add nested clusterings: level_1 is the coarsest")
    add("--summary", metavar="FILE", help="describe each cluster in a .csv, .tsv or .xlsx file")
    add("--plot", metavar="FILE", help="draw an overview as .png, .pdf or .svg")
    add("--save", metavar="MODEL", help="save the model for `evoclust predict`")


def _add_knowledge(group: Any) -> None:
    add = group.add_argument
    add("--weight", metavar="COLUMN", help="how many times each row counts")
    add("--known", metavar="FILE", help="ids and classes of some entities")
    add("--must-link", metavar="FILE", help="pairs of ids that share a cluster")
    add("--cannot-link", metavar="FILE", help="pairs of ids that do not")
    add("--label-column", metavar="NAME", help="the column of --known that holds the classes")
    add("--label-encoding", metavar="NAME", help="the encoding of these files (default: UTF-8)")


def _add_search(group: Any) -> None:
    add = group.add_argument
    add("--method", choices=METHODS, default="multi-density", help="default: %(default)s")
    add("--clusters", type=_count_or_range, metavar="K|LOW-HIGH", help="how many; smcr needs K")
    add("--min-cluster-size", type=_count, metavar="N", help="the fewest entities in a cluster")
    add("--sample-size", type=_count, metavar="N", help="entities that the model reads (5000)")
    add("--max-noise", type=_share, metavar="SHARE", help="the most noise, as 0.1 or 10%%")
    add(
        "--fitness",
        action="append",
        metavar="NAME",
        help="what to optimise; repeat for a Pareto run",
    )
    add("--seed", type=_count, default=0, metavar="N", help="default: 0, so that runs repeat")
    add("--population-size", type=_count, metavar="N", help="individuals in a generation")
    add("--generations", type=_count, metavar="N", help="the most generations to run")
    add("--workers", type=_count, metavar="N", help="SCOOP processes, for a costly fitness")
    add("--checkpoint", metavar="FILE", help="save the search here, and resume if it exists")


def _add_input(parser: argparse.ArgumentParser) -> Any:
    """Add FILE and the options that say how it is written, and return their group."""
    parser.add_argument(
        "file",
        metavar="FILE",
        help="a matrix, triangle, list of pairs or feature table: text, PHYLIP, .xlsx, Parquet, "
        ".mtx, .npy or .npz, gzipped or not; - is standard input",
    )
    group = parser.add_argument_group("reading FILE (worked out from the file if left out)")
    add = group.add_argument
    add("--kind", metavar="distance|similarity|features", help="what the numbers are")
    add("--id-column", metavar="NAME", help="the column of names, by title or by number from 1")
    add("--columns", **_NAMES, help="use these columns only")
    add("--describe", **_NAMES, help="columns that describe the clusters but do not make them")
    add("--drop", **_NAMES, help="leave out these columns")
    add("--header", action=argparse.BooleanOptionalAction, help="whether the first row is names")
    add("--separator", type=_separator, metavar="CHAR", help="between cells; also tab or space")
    add("--decimal", metavar=".|,", help="the decimal mark")
    add("--sheet", metavar="NAME", help="the worksheet")
    add("--encoding", metavar="NAME", help="such as cp1252 (default: UTF-8 or UTF-16)")
    return group


def _add_preparation(group: Any) -> None:
    add = group.add_argument
    add("--metric", metavar="NAME", help="euclidean (default), cosine, gower, haversine...")
    add(
        "--scale",
        metavar="standard|minmax|none",
        help="default: standard if units differ; log is for pairs",
    )
    add(
        "--missing",
        metavar="drop|median",
        help="drop incomplete rows, or fill from similar rows (default)",
    )


def _count(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 0 up")
    return int(text)


def _count_or_range(text: str) -> int | tuple[int, int]:
    if not (found := re.fullmatch(r"(\d+)(?:-(\d+))?", text)):
        raise argparse.ArgumentTypeError(f"{text!r} is neither a number nor a range such as 3-8")
    return (int(found[1]), int(found[2])) if found[2] else int(found[1])


def _share(text: str) -> float:
    if found := re.fullmatch(r"(\d+\.?\d*|\.\d+)(%?)", text):
        share = float(found[1]) / (100 if found[2] else 1)
        if share <= 1:
            return share
    raise argparse.ArgumentTypeError(f"{text!r} is not a share such as 0.1 or 10%")


def _names(text: str) -> list[str]:
    return next(csv.reader([text]))


_NAMES: dict[str, Any] = {"type": _names, "action": "extend", "default": [], "metavar": "A,B"}


def _separator(text: str) -> str:
    return {"tab": "\t", r"\t": "\t", "space": " "}.get(text, text)
