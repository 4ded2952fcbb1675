import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.gaussian_process import kernels as gp

from automlk import plugin
from automlk.model.binding import bind
from automlk.numerics.machine import using_cores
from automlk.plugin import Spec
from automlk.plugin.parameters import start_values
from automlk.tuning.coordinates import Coordinates
from automlk.tuning.objective import Objective, declared_parameters

DISTANCE = ["rbf", "laplace", "matern", "inverse-multiquadric"]
VECTOR_SPECS = [
    *(Spec(name) for name in [*DISTANCE, "linear", "polynomial", "sigmoid"]),
    Spec("matern", {"order": 2.5}),
    Spec("polynomial", {"degree": 5}),
    *(Spec(wrapper, {"spread": 0.4}, Spec(name)) for wrapper in ("ard", "ramps") for name in DISTANCE),
    Spec("ramps", inner=Spec("rbf")),
]


def with_twins(seed=0, n=25, d=3):
    X = np.random.default_rng(seed).normal(size=(n, d))
    X[1], X[3] = X[0], X[2] + 1e-9
    return X


def counts(seed, n, whole=True):
    rng = np.random.default_rng(seed)
    X = rng.poisson(np.geomspace(3, 0.01, 60), (n, 60)) * (1.0 if whole else rng.random((n, 60)))
    X[:2] = 0
    return X


@pytest.mark.parametrize(
    ("spec", "expected"),
    [
        (Spec("rbf"), gp.RBF(2 / np.sqrt(2))),
        (Spec("laplace"), gp.Matern(2, nu=0.5)),
        (Spec("matern"), gp.Matern(2, nu=1.5)),
        (Spec("matern", {"order": 2.5}), gp.Matern(2, nu=2.5)),
        (Spec("inverse-multiquadric"), gp.RationalQuadratic(2, alpha=0.5)),
        (Spec("ard", inner=Spec("matern")), gp.Matern(2 / np.array([0.5, 1, 3]), nu=1.5)),
    ],
    ids=str,
)
def test_distance_kernels_equal_scikit_learns(registry, spec, expected):
    A, B = with_twins(0), with_twins(1, n=9)
    K = registry.build("kernel", spec).matrix({"width": 2.0, "relevance": np.array([0.5, 1, 3])}, A, B)
    np.testing.assert_allclose(K, expected(A, B), atol=1e-12)


def test_dot_product_kernels_follow_their_formulas(registry):
    A, B = with_twins(0), 5 + with_twins(1)
    t = (A - B.mean(0)) @ (B - B.mean(0)).T / B.var(0).sum()
    for name, expected in {"linear": t, "polynomial": ((t + 1) / 2) ** 2, "sigmoid": np.tanh(t / 10)}.items():
        kernel = registry.get("kernel", name)
        np.testing.assert_allclose(kernel.matrix(start_values(kernel.parameters(B)), A, B), expected)


def test_ramps_on_evenly_spaced_values_measure_city_block_distance(registry):
    X = np.random.default_rng(0).permuted(np.tile(np.arange(9.0)[:, None], (3, 2)), axis=0)
    kernel = registry.build("kernel", Spec("ramps", inner=Spec("rbf")))
    K = kernel.matrix(start_values(kernel.parameters(X)) | {"width": 1.0}, X, X)
    np.testing.assert_allclose(K, np.exp(-cdist(X, X, "cityblock") / 8))


@pytest.mark.parametrize("spec", [spec for spec in VECTOR_SPECS if spec.name != "ramps"], ids=str)
def test_rows_far_from_the_origin_keep_their_digits(registry, spec):
    """Pitfall 5."""
    kernel, X = registry.build("kernel", spec), with_twins()
    near, far = (kernel.matrix(start_values(kernel.parameters(Z)), Z, Z) for Z in (X, X + 1e8))
    np.testing.assert_allclose(far, near, atol=1e-6, rtol=1e-6)
    if spec.inner or spec.name in DISTANCE:
        assert (far.diagonal() == 1).all()


def assert_press_gradient_matches_differences(kernel, registry, views):
    rng = np.random.default_rng(0)
    n = next(iter(views.values())).data.shape[0]
    examples = plugin.Examples(
        views, rng.normal(size=n), plugin.REGRESSION, 0, rng.uniform(0.5, 2, n), np.arange(n) // 2
    )
    learner = registry.get("learner", "krr")
    coordinates = Coordinates(declared_parameters(kernel, learner, examples))
    objective = Objective(kernel, learner, learner.criteria[0], examples, coordinates, plugin.Context())
    ridge = 0.3 if kernel.definite else 100.0
    x = coordinates.vector({"learner.ridge": ridge}) + rng.uniform(-0.3, 0.3, len(coordinates))
    differences = [(objective(x + h)[0] - objective(x - h)[0]) / 2e-5 for h in 1e-5 * np.eye(len(x))]
    np.testing.assert_allclose(objective(x)[1], differences, atol=1e-6, rtol=1e-5)


@pytest.mark.parametrize("spec", VECTOR_SPECS, ids=str)
def test_gradients_match_differences_on_data_with_twins(registry, spec):
    """Pitfall 6."""
    kernel = bind([registry.build("kernel", spec)], None)
    assert_press_gradient_matches_differences(kernel, registry, {"0": plugin.View(plugin.VECTORS, with_twins())})


@pytest.mark.parametrize("join", ["sum", "product"])
def test_gradients_of_joined_views_match_differences(registry, join):
    specs = [Spec("ard", inner=Spec("laplace")), Spec("minmax"), Spec("polynomial")]
    kernel = bind([registry.build("kernel", spec) for spec in specs], registry.build("kernel", Spec(join)))
    bits = plugin.View(plugin.COUNTS, sparse.csr_array(counts(0, 25)))
    assert_press_gradient_matches_differences(
        kernel, registry, {"0": plugin.View(plugin.VECTORS, with_twins()), "1": bits, "2": bits}
    )


@pytest.mark.parametrize("whole", [True, False])
@pytest.mark.parametrize("name", ["tanimoto", "minmax"])
def test_overlap_kernels_follow_their_formulas_and_cope_with_empty_rows(registry, name, whole):
    """Pitfall 19."""
    A, B = counts(0, 70, whole), counts(1, 50, whole)
    if name == "minmax":
        shared, union = np.minimum(A[:, None], B).sum(2), np.maximum(A[:, None], B).sum(2)
    else:
        shared = A @ B.T
        union = (A * A).sum(1)[:, None] + (B * B).sum(1) - shared
    kernel, A, B = registry.get("kernel", name), sparse.csr_array(A), sparse.csr_array(B)
    K = kernel.matrix({}, A, B)
    np.testing.assert_allclose(K[2:], shared[2:] / union[2:], atol=1e-12)
    np.testing.assert_allclose(K[:2], np.tile(np.arange(50) < 2, (2, 1)), atol=1e-12)
    assert np.linalg.eigvalsh(kernel.matrix({}, A, A)).min() > -1e-10


def test_bits_stored_as_bytes_do_not_overflow():
    bits = sparse.csr_array(np.ones((2, 300), np.uint8))
    assert (plugin.inner_products(bits, bits) == 300).all()


def test_threads_do_not_change_a_kernel_or_its_gradient(registry):
    X, kernel = with_twins(n=1100, d=200), registry.build("kernel", Spec("ard", inner=Spec("laplace")))
    results = []
    for cores in (1, 2):
        with using_cores(cores):
            K, pullback = kernel.prepare(X)(start_values(kernel.parameters(X)))
            results.append((K, pullback(K)["relevance"]))
    for one, two in zip(*results, strict=True):
        np.testing.assert_allclose(one, two, rtol=1e-9)
