"""USPS digits: an RBF SVM, kernel PCA with a linear SVM, and denoising by kernel PCA beside linear PCA.

python benchmarks/usps.py [classify | denoise]
"""

import argparse
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from _results import Results, markdown_table
from sklearn.decomposition import PCA

import automlk
from automlk.data.catalogue import load_dataset
from automlk.numerics.distances import typical_distance
from automlk.plugin.registry import Registry

TARGET, PUBLISHED = 0.048, 0.040
# The options of kernel-pca were chosen on held-out training digits.
MACHINES = {
    "RBF SVM": {"kernels": ["rbf"], "preprocessors": ["pixels"]},
    "kernel PCA and linear SVM": {
        "kernels": ["linear"],
        "preprocessors": ["pixels", "kernel-pca:components=2048,whitening=0.3,normalize=true"],
    },
}

PICTURE = Path(__file__).parent.parent / "docs" / "images" / "denoising.png"
FITTED_DIGITS, VALIDATION_DIGITS = 3000, 100
NOISES = {
    "Gaussian noise, σ = 0.5": lambda X, rng: X + 0.5 * rng.normal(size=X.shape),
    "40% of pixels black or white": lambda X, rng: np.where(
        rng.random(X.shape) < 0.4, rng.integers(2, size=X.shape), X
    ),
}


def classify(machine):
    with TemporaryDirectory() as out:
        result = automlk.search("usps", learners=["svm"], trials=1, out=out, tracking=False, **MACHINES[machine])
    return {"error": result.test["error"], "seconds": result.seconds}


def classification():
    """Print the table, and return whether both machines meet the target."""
    rows = Results("usps").fill(({"machine": machine} for machine in MACHINES), classify)
    cells = [[row["machine"], f"{row['error']:.2%}", f"{PUBLISHED:.1%}", f"{row['seconds']:.0f}"] for row in rows]
    print(markdown_table(["machine", "test error", "published", "seconds"], cells), end="\n\n")
    return all(row["error"] <= TARGET for row in rows)


def denoisers(clean):
    """For each method, its settings by description, as functions from noisy digits to cleaner ones."""
    linear = {f"{count} components": PCA(count, random_state=0).fit(clean) for count in (8, 16, 24, 32, 48, 64, 128)}
    widths = np.round(typical_distance(clean) * np.array([0.4, 0.55, 0.75]), 1)
    return {
        "linear PCA": {setting: partial(project, pca) for setting, pca in linear.items()},
        "kernel PCA": {
            f"{count} components, width {width}": automlk.KernelPCA(count, width=width).fit(clean).denoise
            for count in (128, 512)
            for width in widths
        },
    }


def project(pca, X):
    return pca.inverse_transform(pca.transform(X))


def squared_error(found, clean):
    return float(np.mean((found - clean) ** 2))


def denoising():
    """Print the table, draw the picture, and return whether kernel PCA is better under both kinds of noise."""
    registry = Registry.discover()
    split, _ = load_dataset(registry.get("dataset", "usps"), 0, "prior", registry, print)
    train, test = (part.views["image"].data.reshape(len(part), -1) for part in (split.train, split.test))
    rng = np.random.default_rng(0)
    fitted, validation, _ = np.split(rng.permutation(train), [FITTED_DIGITS, FITTED_DIGITS + VALIDATION_DIGITS])
    methods = denoisers(fitted)

    versions, cells = {}, []
    for noise, spoil in NOISES.items():
        trial, noisy = spoil(validation, rng), spoil(test, rng)
        versions[noise] = {"noisy": noisy}
        for method, settings in methods.items():
            errors = {setting: squared_error(denoise(trial), validation) for setting, denoise in settings.items()}
            best = min(errors, key=errors.get)
            versions[noise][method] = settings[best](noisy)
            cells.append([noise, method, best, f"{squared_error(versions[noise][method], test):.4f}"])
    print(markdown_table(["noise", "method", "chosen on training digits", "squared error per test pixel"], cells))
    draw(test, versions, shown=np.unique(split.test.labels, return_index=True)[1])
    return all(
        squared_error(each["kernel PCA"], test) < squared_error(each["linear PCA"], test) for each in versions.values()
    )


def draw(clean, versions, shown):
    """The first test digit of each class, labelled with the errors over all test digits."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(11, 2.5), dpi=110, layout="constrained")
    for axes, (noise, found) in zip(figure.subplots(1, len(versions)), versions.items(), strict=True):
        strips = {"original": clean} | {f"{name}\nerror {squared_error(X, clean):.3f}": X for name, X in found.items()}
        mosaic = np.block([list(X[shown].reshape(-1, 16, 16)) for X in strips.values()])
        axes.imshow(mosaic, cmap="gray_r", vmin=0, vmax=1, interpolation="nearest")
        axes.set(title=noise, xticks=[], yticks=16 * np.arange(len(strips)) + 7.5, yticklabels=strips, frame_on=False)
        axes.tick_params(length=0, labelsize=9)
    PICTURE.parent.mkdir(exist_ok=True)
    figure.savefig(PICTURE, bbox_inches="tight")


if __name__ == "__main__":
    parts = {"classify": classification, "denoise": denoising}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("part", nargs="?", choices=parts, help="by default, both")
    part = parser.parse_args().part
    missed = [name for name, run in parts.items() if part in (None, name) and not run()]
    sys.exit(f"Missed the target: {', '.join(missed)}." if missed else 0)
