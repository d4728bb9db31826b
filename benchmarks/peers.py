"""The peers, each as a function from data to labels."""

import warnings

import fast_hdbscan
import hdbscan

warnings.filterwarnings("ignore", category=FutureWarning)

AUTOMATIC = {
    "hdbscan": lambda points: hdbscan.HDBSCAN().fit_predict(points),
    "hdbscan_min15": lambda points: hdbscan.HDBSCAN(min_cluster_size=15).fit_predict(points),
    "plscan": lambda points: fast_hdbscan.PLSCAN().fit_predict(points),
}
