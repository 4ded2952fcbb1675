"""The published rows that benchmarks/challenge.py repeats, and the targets of the default search."""

from typing import NamedTuple

from automlk.plugin import AGNOSTIC, PRIOR


class Machine(NamedTuple):
    track: str
    #: Preprocessors, a kernel and a learner, as the command line names them.
    words: str
    #: The published name of the row and its figures as printed. None for a row that only automlk has.
    published: tuple[str, ...] | None = None


def _standard(track, steps, figures):
    """The rows of kernel ridge regression with the paper's standard kernels."""
    kernels = {"linear": "linear", "RBF": "rbf"} | {f"poly {d}": f"polynomial:degree={d}" for d in range(2, 7)}
    return [Machine(track, f"{steps} {kernels[name]} krr".strip(), (name, *row)) for name, row in figures.items()]


# Cawley and Talbot (2007), Tables I to VIII: cross-validation BER, cross-validation AUC, validation BER.
CHALLENGE = {
    "ada": [
        *_standard(
            AGNOSTIC,
            "standardize",
            {
                "linear": ("0.2004", "0.8838", "0.2206"),
                "poly 2": ("0.1909", "0.8948", "0.2143"),
                "poly 3": ("0.1920", "0.8941", "0.2094"),
                "RBF": ("0.1949", "0.8941", "0.2095"),
            },
        ),
        Machine(PRIOR, "power ard-rbf krr", ("ARD", "0.1653 †", "0.9180 †", "0.1740")),
        Machine(PRIOR, "rank rbf krr"),
        Machine(PRIOR, "thresholds rbf krr"),
    ],
    "gina": [
        *_standard(
            AGNOSTIC,
            "",
            {
                "linear": ("0.1324", "0.9364", "0.1273"),
                "poly 2": ("0.0578", "0.9848", "0.0317"),
                "poly 3": ("0.0532", "0.9870", "0.0285"),
                "RBF": ("0.0571", "0.9853", "0.0442"),
            },
        ),
        Machine(AGNOSTIC, "pca ard-rbf krr", ("PCA-ARD", "0.0297 †", "0.9950 †", "0.0253")),
        Machine(AGNOSTIC, "relevance rbf krr"),
        *_standard(
            PRIOR,
            "pixels",
            {
                "linear": ("0.1297", "0.9416", "0.1270"),
                "poly 2": ("0.0365", "0.9914", "0.0158"),
                "poly 3": ("0.0310", "0.9938", "0.0095"),
                "poly 4": ("0.0284", "0.9948", "0.0064"),
                "poly 5": ("0.0279", "0.9949", "0.0064"),
                "poly 6": ("0.0256", "0.9949", "0.0126"),
                "RBF": ("0.0290", "0.9945", "0.0095"),
            },
        ),
        Machine(PRIOR, "mrf-rbf krr", ("MRF", "0.0315", "0.9948", "0.0157")),
        Machine(PRIOR, "pixels experts rbf krr", ("RBF+RBF", "0.0263", "0.9956", "0.0128")),
        Machine(PRIOR, "pixels experts ard-rbf krr", ("RBF+ARD", "0.0253", "0.9959", "0.0192")),
        Machine(PRIOR, "pixels experts rbf klr"),
        Machine(PRIOR, "mrf-experts rbf krr", ("MRF+RBF", "?", "?", "?")),
        Machine(PRIOR, "mrf-experts ard-rbf krr", ("MRF+ARD", "?", "?", "?")),
        Machine(PRIOR, "deskew pixels rbf krr"),
        Machine(PRIOR, "deskew gradient-histograms rbf krr"),
    ],
    "hiva": [
        *_standard(
            AGNOSTIC,
            "molecule-bits",
            {
                "linear": ("0.2547", "0.8071", "0.3311"),
                "poly 2": ("0.2444", "0.7991", "0.2535"),
                "poly 3": ("0.2523", "0.8051", "0.2467"),
                "RBF": ("0.2495", "0.8092", "0.2819"),
            },
        ),
        *_standard(
            PRIOR,
            "path-fingerprint",
            {
                "linear": ("0.2957", "0.7988", "0.2548"),
                "poly 2": ("0.2914", "0.7411", "0.2476"),
                "poly 3": ("0.2888", "0.7406", "0.2629"),
                "poly 4": ("0.2989", "0.7365", "0.3444"),
                "RBF": ("0.4889", "0.4573", "0.5000"),
            },
        ),
    ],
    "nova": [
        *_standard(
            AGNOSTIC,
            "unit-length",
            {
                "linear": ("0.0491", "0.9878", "0.0440"),
                "poly 2": ("0.0550", "0.9862", "0.0640"),
                "poly 3": ("0.0569", "0.9854", "0.0044"),
                "RBF": ("0.0635", "0.9828", "0.0480"),
            },
        ),
        Machine(PRIOR, "tfidf linear krr", ("TF-IDF", "0.0432", "0.9894", "0.0540")),
        Machine(PRIOR, "tfidf experts:kernel=linear rbf krr"),
        Machine(PRIOR, "stem tfidf linear krr", ("stemming", "0.0504", "0.9890", "0.0360")),
        Machine(PRIOR, "spelling stem tfidf linear krr", ("spell+stem", "0.0626", "0.9817", "0.0540")),
        Machine(PRIOR, "character-ngrams linear krr"),
    ],
    "sylva": [
        *_standard(
            AGNOSTIC,
            "standardize",
            {
                "linear": ("0.0149", "0.9982", "0.0069"),
                "poly 2": ("0.0077", "0.9991", "0.0045"),
                "poly 3": ("0.0078", "0.9990", "0.0045"),
                "RBF": ("0.0079", "0.9990", "0.0049"),
            },
        ),
        Machine(PRIOR, "exclusion rbf krr", ("pre-classified, RBF", "", "", "0.0041")),
        Machine(PRIOR, "record-pairs rbf krr"),
    ],
}

# Test errors from Müller's slides (2001), and for TIS from Zien and others (2000).
USPS = [
    Machine(PRIOR, "pixels rbf krr"),
    Machine(PRIOR, "virtual-examples pixels rbf krr", ("SVM with virtual examples", "3.0%")),
    Machine(PRIOR, "tangent krr", ("tangent distance", "2.5%")),
    Machine(PRIOR, "gradient-histograms rbf krr"),
]
#: The first is the baseline of the others.
TIS = [
    Machine(PRIOR, "one-hot-letters polynomial krr", ("polynomial of degree 1", "13.2%")),
    Machine(PRIOR, "locality-improved krr", ("locality-improved", "11.9%")),
    Machine(PRIOR, "codon-improved krr", ("codon-improved", "12.2%")),
    Machine(PRIOR, "salzberg-scores salzberg krr", ("Salzberg", "11.4%")),
]
MACHINES = CHALLENGE | {"usps": USPS, "tis": TIS}

#: For each set and track that gets a default search, the most test error that it may have, if there is a limit.
TARGETS = {
    "ada": {AGNOSTIC: 0.180, PRIOR: 0.175},
    "gina": {AGNOSTIC: 0.036, PRIOR: 0.009},
    "hiva": {AGNOSTIC: None, PRIOR: None},
    "nova": {AGNOSTIC: 0.050, PRIOR: 0.038},
    "sylva": {AGNOSTIC: 0.009, PRIOR: 0.006},
    "usps": {PRIOR: 0.025},
    "tis": {PRIOR: None},
}
MOST_SECONDS, MOST_GIGABYTES = 600, 8
