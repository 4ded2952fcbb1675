"""Image preprocessors against SciPy and plain loops."""

import numpy as np
import pytest
from scipy import ndimage

from automlk import plugin
from automlk.plugin import Context, Examples, View
from automlk_plugins.preprocessors.images.deskew import Deskew
from automlk_plugins.preprocessors.images.gradient_histograms import GradientHistograms
from automlk_plugins.preprocessors.images.pixels import Pixels
from automlk_plugins.preprocessors.images.virtual_examples import VirtualExamples


def examples_of(images, **known):
    return Examples({"image": View(plugin.IMAGES, images)}, origin=np.arange(len(images)), **known)


def trained(step, images):
    return step.train(examples_of(images), "image", Context())[1].views["image"].data


def strokes(slants, height=21, width=31):
    y, x = np.indices((height, width)) - np.array([height // 2, width // 2])[:, None, None]
    return np.array([np.exp(-((x - slant * y) ** 2) / 4) * (abs(y) < 8) for slant in slants])


def test_deskewing_equals_scipys_shear_by_the_inks_regression_line():
    images = np.pad(np.random.default_rng(0).random((4, 7, 9)) ** 8, [(0, 0), (1, 1), (2, 2)])
    for image, result in zip(images, trained(Deskew(), images), strict=True):
        y, x = np.indices(image.shape).reshape(2, -1)
        slant, centre = np.polyfit(y, x, 1, w=np.sqrt(image.ravel()))[0], ndimage.center_of_mass(image)[0]
        expected = ndimage.affine_transform(
            image, [[1, 0], [slant, 1]], [0, -slant * centre], order=1, mode="grid-constant"
        )
        np.testing.assert_allclose(result, expected, atol=1e-10)


def test_slanted_strokes_become_the_upright_one():
    upright = trained(Deskew(), strokes([-0.7, 0, 0.4]))
    np.testing.assert_allclose(upright, strokes([0, 0, 0]), atol=0.07)


def test_deskewing_works_for_dark_ink_on_light_paper():
    images = strokes([-0.5, 0.3])
    np.testing.assert_allclose(trained(Deskew(), 255 - 255 * images), 255 - 255 * trained(Deskew(), images), atol=1e-6)


def test_deskewing_is_promising_for_figures_but_not_for_textures():
    figures, textures = examples_of(strokes([0, 0.5])), examples_of(np.random.default_rng(0).random((5, 9, 9)))
    assert Deskew().promise(figures, figures.views["image"]) > 1 > Deskew().promise(textures, textures.views["image"])


def test_gradient_histograms_equal_a_loop_over_pixels():
    images = np.pad(np.random.default_rng(1).normal(size=(2, 7, 10)), [(0, 0), (1, 1), (1, 1)])
    result = trained(GradientHistograms().with_options(cells=3), images)
    for image, row in zip(images, result, strict=True):
        down, across = (ndimage.sobel(image, axis, mode="constant") for axis in (0, 1))
        sums = np.zeros((12, 3, 3))
        for direction, cell_y, cell_x, y, x in np.ndindex(12, 3, 3, 9, 12):
            turn = np.angle(complex(across[y, x], down[y, x]) * np.exp(-1j * direction * np.pi / 6))
            away = np.hypot((y + 0.5) / 3 - (cell_y + 0.5), (x + 0.5) / 4 - (cell_x + 0.5))
            share = max(0, 1 - abs(turn) / (np.pi / 6)) * np.exp(-0.5 * (away / 0.6) ** 2)
            sums[direction, cell_y, cell_x] += share * np.hypot(down[y, x], across[y, x])
        np.testing.assert_allclose(row**2, sums.ravel() / sums.sum(), atol=1e-7)


def test_gradient_histograms_ignore_brightness_and_contrast():
    images = strokes([0.2, -0.4])
    np.testing.assert_allclose(
        trained(GradientHistograms(), 1e6 + 255 * images), trained(GradientHistograms(), images), atol=1e-3
    )


def test_a_bad_number_of_cells_is_refused():
    with pytest.raises(plugin.InputError, match="cells"):
        trained(GradientHistograms().with_options(cells=0), strokes([0]))


@pytest.mark.parametrize("step", [Pixels(), Deskew(), GradientHistograms()], ids=lambda step: step.name)
@pytest.mark.parametrize("shape", [(1, 1), (1, 6), (5, 1), (3, 4), (300, 260)])
def test_any_size_of_image_is_encoded_row_by_row(step, shape):
    images = np.random.default_rng(2).random((4, *shape))
    images[0] = 0
    state = step.fit(images * 0, examples_of(images), Context())
    whole = step.transform(state, images)
    assert np.isfinite(whole).all()
    np.testing.assert_allclose(whole[2:3], step.transform(state, images[2:3]), atol=1e-6)


@pytest.mark.parametrize("groups", [None, np.array([7, 7, 9])])
def test_virtual_examples_follow_their_original_and_share_its_group(groups):
    images = 5 + np.pad(np.random.default_rng(3).random((3, 3, 4)), [(0, 0), (1, 1), (1, 1)])
    examples = examples_of(images, y=np.array([0, 1, 1]), n_classes=2, groups=groups, side={"digit": np.arange(3)})
    state, more = VirtualExamples().train(examples, "image", Context())
    assert list(more.origin) == list(more.side["digit"]) == [0] * 5 + [1] * 5 + [2] * 5
    assert list(more.y) == list(examples.y[more.origin])
    assert list(more.groups) == list(more.origin if groups is None else groups[more.origin])
    for image, copies in zip(images, more.views["image"].data.reshape(3, 5, 5, 6), strict=True):
        moves = [(0, 0), (0, -1), (0, 1), (-1, 0), (1, 0)]
        np.testing.assert_allclose(copies, [ndimage.shift(image, move, order=0, cval=5) for move in moves])
    assert np.array_equal(VirtualExamples().apply(state, examples, "image").views["image"].data, images)
