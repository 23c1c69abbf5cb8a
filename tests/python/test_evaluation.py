import numpy as np
import pytest
from networks import CONDITIONAL, DEVIATION, MEAN, differences, make_normal, normal_log_density
from numpy.testing import assert_allclose, assert_array_equal

import leftinv


def test_a_normal_distribution_has_its_closed_forms(gaussian, rng):
    model, z = make_normal(gaussian), rng.normal(size=(1000, 3))
    x = MEAN + DEVIATION * z
    assert_allclose(model.forward(z), x)
    assert_allclose(model.inverse(x), z, atol=1e-12)
    assert_allclose(model.log_det(z), np.log(DEVIATION).sum())
    assert_allclose(model.log_prob(x), normal_log_density(x))
    assert_allclose(model.score(x), -z / DEVIATION, atol=1e-12)
    drawn = (model.sample(40_000, seed=1) - MEAN) / DEVIATION
    assert_allclose(drawn.mean(0), 0, atol=0.02)
    assert_allclose(np.cov(drawn.T), np.eye(3), atol=0.03)
    assert len(np.unique(drawn)) == drawn.size


def test_derivatives_match_finite_differences(flow, rng):
    x, c = rng.normal(size=(700, 2)), rng.normal(size=(700, 3))
    assert_allclose(flow.score(x, c), differences(lambda x: flow.log_prob(x, c), x), atol=1e-6)
    by_context = differences(lambda c: flow.log_prob(x, c), c)
    assert_allclose(flow.context_score(x, c), by_context, atol=1e-6)
    jacobians = differences(lambda z: flow.forward(z, c), x)
    assert_allclose(flow.log_det(x, c), np.linalg.slogdet(jacobians)[1], atol=1e-6)


def test_the_score_follows_a_change_of_the_numbers(gaussian, rng):
    x = rng.normal(size=(5, 3))
    assert_allclose(gaussian.score(x), -x)
    assert_allclose(make_normal(gaussian).score(x), (MEAN - x) / DEVIATION**2)


def test_each_row_gets_its_own_context(flow, rng):
    x, c = rng.normal(size=(700, 2)), rng.normal(size=(700, 3))
    assert_allclose(flow.log_prob(x, c), [flow.log_prob(*row) for row in zip(x, c, strict=True)])
    latents = flow.inverse(flow.sample(700, context=c, seed=3), c)
    assert_allclose(latents, flow.inverse(flow.sample(700, context=c[0], seed=3), c[0]), atol=1e-9)


def test_points_and_contexts_are_broadcast(flow, rng):
    x, c = rng.normal(size=(4, 2)), rng.normal(size=(5, 3))
    table = np.array([[flow.log_prob(point, given) for given in c] for point in x])
    assert_allclose(flow.log_prob(x[:, None], c), table)
    assert_allclose(flow.log_prob(x, c[2]), table[:, 2])
    assert_allclose(flow.log_prob(x[1], c), table[1])
    assert isinstance(flow.log_prob(x[0], c[0]), float)
    assert flow.inverse(x[0], c[0]).shape == (2,)
    assert flow.context_score(x, c[0]).shape == (4, 3)
    assert flow.score(x[:0], c[:0]).shape == flow.sample(0, context=c[0]).shape == (0, 2)


def unaligned(x):
    return np.frombuffer(b"-" + x.tobytes(), x.dtype, offset=1).reshape(x.shape)


@pytest.mark.parametrize(
    "arrange",
    [
        np.asfortranarray,
        np.ndarray.tolist,
        unaligned,
        lambda x: np.repeat(x, 2, axis=1)[:, ::2],
        lambda x: x[::-1].copy()[::-1],
        *(lambda x, kind=kind: x.astype(kind) for kind in ("f2", "f4", ">f8", "i1", "i8", "O")),
    ],
)
def test_any_layout_and_dtype_will_do(flow, rng, arrange):
    x, c = (rng.integers(-3, 4, size=(9, width)).astype(float) for width in (2, 3))
    assert_array_equal(flow.log_prob(arrange(x), arrange(c)), flow.log_prob(x, c))


def test_images_keep_their_axes():
    model = leftinv.Model("Bijective<On<Image<1, 2, 4>>, Squeeze<>>")
    images = np.arange(24.0).reshape(3, 1, 2, 4)
    assert model.forward(images).shape == (3, 4, 1, 2)
    assert sorted(model.forward(images[0])[:, 0, 0]) == [0, 1, 4, 5]
    assert_array_equal(model.inverse(model.forward(images.reshape(3, 8))), images)
    with pytest.raises(leftinv.Error, match=r"\(rows, 1, 2, 4\), found \(3, 1, 4, 2\)"):
        model.forward(images.reshape(3, 1, 4, 2))


def test_a_field_lies_on_its_grid(rng):
    model = leftinv.Model("Injective<IntegralOp<Field<2>, Fourier<2>>>", grid="Grid::periodic(8)")
    u = rng.normal(size=(3, 2, 8))
    assert_allclose(model.forward(np.roll(u, 3, axis=2)), np.roll(model.forward(u), 3, axis=2))


def test_a_field_lies_on_scattered_nodes_in_three_dimensions(rng):
    points, weights = rng.normal(size=(9, 3)), rng.uniform(size=9)
    kernel = "IntegralOp<Field<1, 3>, Integrand<integrand::y3 * integrand::u_y>>"
    u = rng.normal(size=(4, 1, 9))
    found = leftinv.Model(kernel, grid=(points, weights)).forward(u)
    assert_allclose(found, u + (u @ (weights * points[:, 2]))[..., None])
    with pytest.raises(leftinv.Error, match=r"found \(9, 3\) and \(8,\)"):
        leftinv.Model(kernel, grid=(points, weights[1:]))
    box = "Grid::uniform(2) * Grid::uniform(3) * Grid::uniform(4)"
    assert leftinv.Model(kernel, grid=box).input_shape == (1, 2, 3, 4)


def test_seeds_decide_samples_and_models(flow):
    def drawn(seed):
        return flow.sample(3, context=[0, 0, 0], seed=seed).tolist()

    assert drawn(2**64 - 1) == drawn(2**64 - 1) != drawn(2**32 - 1)
    assert drawn(None) != drawn(None)
    first, again, other = (
        leftinv.Model(CONDITIONAL, seed=seed).block("1.0.0.weight").tolist() for seed in (1, 1, 2)
    )
    assert first == again != other


def test_float32_agrees_with_float64(flow, rng):
    single = leftinv.Model(CONDITIONAL, dtype=np.float32)
    single.set_blocks({name: flow.block(name) for name in flow.block_names()})
    x, c = rng.normal(size=(300, 2)), rng.normal(size=(300, 3))
    assert 1e-9 < np.abs(single.log_prob(x, c) - flow.log_prob(x, c)).max() < 1e-3
    assert_allclose(single.score(x, c), flow.score(x, c), atol=1e-3)


ROWS, GIVEN = np.zeros((4, 2)), np.zeros(3)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda f: f.log_prob(ROWS.T, GIVEN), r"shape \(2,\) or \(rows, 2\), found \(2, 4\)"),
        (lambda f: f.log_prob(ROWS), r"context: expected the shape \(3,\).* found none"),
        (lambda f: f.forward(ROWS, [1, 2]), r"context: .* found \(2,\)"),
        (lambda f: f.inverse(ROWS, np.zeros((3, 3))), "expected 1 or 4 rows, found 3"),
        (lambda f: f.sample(4, context=np.zeros((3, 3))), "expected 1 or 4 rows, found 3"),
        (lambda f: f.log_prob(ROWS + 1j, GIVEN), "complex128"),
        (lambda f: f.log_prob(["1", "2"], GIVEN), "real numbers"),
        (lambda f: f.log_prob([1, None], GIVEN), "real numbers"),
        (lambda f: f.log_prob([[1, 2], [3]], GIVEN), "array of numbers"),
        (lambda f: f.log_prob(np.ma.masked_equal(ROWS, 0), GIVEN), "masked"),
        (lambda f: f.score([[0, 0]] * 600 + [[0, np.nan]], GIVEN), "row 600, column 1"),
        (lambda f: f.sample(-1, context=GIVEN), "count: .* found -1"),
        (lambda f: f.sample(2**62, context=GIVEN), "fits in memory"),
        (lambda f: f.sample(1, context=GIVEN, seed=2**64), "seed"),
        (lambda f: f.save("a\0b"), "NUL"),
        (lambda f: f.block("nothing"), "found 'nothing'"),
        (lambda f: leftinv.Model(CONDITIONAL, dtype="float16"), "float32 or float64"),
    ],
)
def test_bad_input_is_named(flow, call, message):
    with pytest.raises(leftinv.Error, match=message):
        call(flow)


def test_a_context_is_refused_where_there_is_none(gaussian):
    with pytest.raises(leftinv.Error, match="context: expected none"):
        gaussian.log_prob([0, 0, 0], context=[1])
