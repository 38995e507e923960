"""Random numbers. Those of TensorFlow and ONNX have a distribution, and those of JAX bits."""

import jax
import keras
import numpy as np
import pytest
import tensorflow as tf
from scipy import stats

from conformance.downloads import downloaded
from conformance.harness import MODEL_TOLERANCE, RefusedError, assert_matches, convert
from conformance.onnx.cases import Net, run_onnx_runtime
from conformance.quantization.judged import Judged
from conformance.tensorflow.saved_models import save_functions

COUNT = 4000
# Most of these draws have no seed, so a right one fails once in so many runs.
LEAST_LIKELIHOOD = 1e-9
ODDS = np.array([0.1, 0.6, 0.3], np.float32)


def assert_follows(model, inputs, distribution):
    runner = model.interpreter().get_signature_runner()
    first, second = (next(iter(runner(**inputs).values())).ravel() for _ in range(2))
    assert first.size == COUNT
    assert abs(np.corrcoef(first, second)[0, 1]) < 0.12
    if isinstance(distribution, list):
        counts = np.bincount(first.astype(int), minlength=len(distribution))
        assert stats.chisquare(counts, np.multiply(distribution, COUNT)).pvalue > LEAST_LIKELIHOOD
    else:
        assert stats.kstest(first, distribution.cdf).pvalue > LEAST_LIKELIHOOD


def from_tensorflow(folder, function, held=None, flags=("--verify",)):
    return convert(save_functions(folder / "saved", {"f": function}, [None], held), folder, flags)


def in_a_loop(x):
    return tf.while_loop(
        lambda i, _: i < 4, lambda i, y: (i + 1, y + tf.random.normal([COUNT], seed=3)), (0, x)
    )[1]


TENSORFLOW = {
    "uniform": (lambda x: tf.random.uniform(tf.shape(x), -1, 3), stats.uniform(-1, 4)),
    "normal": (lambda x: x + tf.random.normal([COUNT], 2, 3), stats.norm(2, 3)),
    "truncated": (lambda x: x + tf.random.truncated_normal([COUNT]), stats.truncnorm(-2, 2)),
    "integers": (lambda x: tf.random.uniform(tf.shape(x), 2, 6, tf.int64) - 2, [0.25] * 4),
    "classes": (lambda x: tf.random.categorical(np.log([ODDS]), tf.size(x)), [0.1, 0.6, 0.3]),
    "shuffle": (lambda x: tf.random.shuffle(tf.range(tf.size(x)) % 2), [0.5, 0.5]),
    "never merged": (
        lambda x: x + tf.random.normal([COUNT]) - tf.random.normal([COUNT]),
        stats.norm(0, 2**0.5),
    ),
    "never hoisted or unrolled": (lambda x: in_a_loop(tf.reshape(x, [COUNT])), stats.norm(0, 2)),
}


@pytest.mark.parametrize("name", TENSORFLOW)
def test_tensorflow(name, tmp_path):
    function, distribution = TENSORFLOW[name]
    model = from_tensorflow(tmp_path, function, flags=["--shape", f"x={COUNT}", "--verify"])
    assert "training=False" in model.summary
    assert_follows(model, {"x": np.zeros(COUNT, "f")}, distribution)
    assert_follows(convert(model.path, tmp_path), {"x": np.zeros(COUNT, "f")}, distribution)


def test_generators_with_state(tmp_path):
    seeds, generator = keras.random.SeedGenerator(1), tf.random.Generator.from_seed(1)

    def function(x):
        shape = tf.shape(x)
        return keras.random.normal(shape, seed=seeds) + generator.normal(shape, 0, 2)

    model = from_tensorflow(tmp_path, function, [seeds.state.value, generator])
    assert "VAR_HANDLE" not in model.ops()
    assert_follows(model, {"x": np.zeros(COUNT, "f")}, stats.norm(0, 5**0.5))


BOUNDS = {"minval": 0, "maxval": 4}
# Each op's arguments besides its seed, and its distribution.
STATELESS = {
    f"Stateless{kind}{version}": ({"shape": [COUNT], **more}, distribution)
    for kind, more, distribution in [
        ("RandomUniform", {}, stats.uniform()),
        ("RandomNormal", {}, stats.norm()),
        ("TruncatedNormal", {}, stats.truncnorm(-2, 2)),
        ("RandomUniformInt", BOUNDS, [0.25] * 4),
    ]
    for version in ("", "V2")
}
STATELESS["StatelessMultinomial"] = (
    {"logits": np.log([ODDS]), "num_samples": COUNT},
    [0.1, 0.6, 0.3],
)
STATELESS["StatelessShuffle"] = ({"value": np.arange(COUNT) % 2}, [0.5, 0.5])


@pytest.mark.parametrize("name", STATELESS)
def test_a_stateless_op_with_a_new_seed_in_each_call(name, tmp_path):
    seeds = keras.random.SeedGenerator(1)
    arguments, distribution = STATELESS[name]

    def function(_):
        given = {"seed": tf.cast(seeds.next(), tf.int32)}
        if name.endswith(("V2", "Shuffle")):
            key, counter = tf.raw_ops.StatelessRandomGetKeyCounter(**given)
            given = {"key": key, "counter": counter, "alg": 1}
        return getattr(tf.raw_ops, name)(**arguments, **given)

    source = save_functions(
        tmp_path / "saved", {"f": lambda x: function(x)}, [1], seeds.state.value
    )
    assert_follows(convert(source, tmp_path), {"x": np.zeros(1, "f")}, distribution)


def test_a_seed_gives_the_same_numbers_after_each_load(tmp_path):
    def function(x):
        return tf.random.normal(tf.shape(x), seed=5)

    model = from_tensorflow(tmp_path, function, flags=["--shape", "x=9"])
    first, second = (model.run({"x": np.zeros(9, "f")})["output_0"] for _ in range(2))
    assert first.tolist() == second.tolist()

    # A change of size must not start them over.
    runner = from_tensorflow(tmp_path, function).interpreter().get_signature_runner()
    assert len({runner(x=np.zeros(size, "f"))["output_0"][0] for size in (2, 3, 2)}) == 3


def test_a_stateless_op_with_a_given_seed_is_refused(tmp_path):
    with pytest.raises(RefusedError, match="for a given seed"):
        from_tensorflow(tmp_path, lambda x: x + tf.random.stateless_normal([3], [1, 2]))


def test_dropout_is_refused_and_augmentation_pointed_out(tmp_path):
    dropout, flip = keras.layers.Dropout(0.3), keras.layers.RandomFlip()
    with pytest.raises(RefusedError, match=r"dropout.*training=False"):
        from_tensorflow(
            tmp_path, lambda x: dropout(x, training=True), dropout.seed_generator.state.value
        )
    with pytest.raises(RefusedError, match=r"dropout.*training=False"):
        from_tensorflow(tmp_path, lambda x: tf.nn.dropout(x, 0.3))
    model = from_tensorflow(
        tmp_path,
        lambda x: flip(tf.reshape(x, [-1, 2, 2, 1]), training=True),
        flip.generator.state.value,
        [],
    )
    assert "warning: the model draws random numbers" in model.summary


@pytest.mark.parametrize("target", ["gpu", "micro"])
def test_a_device_has_no_generator(target, tmp_path):
    with pytest.raises(RefusedError, match="RANDOM_STANDARD_NORMAL"):
        from_tensorflow(
            tmp_path,
            lambda x: x + tf.random.normal([4]),
            flags=["--target", target, "--shape", "x=4"],
        )


ONNX = {
    "RandomUniformLike": (
        lambda net, x: net.RandomUniformLike(x, low=1.0, high=3.0),
        stats.uniform(1, 2),
    ),
    "RandomNormalLike": (
        lambda net, x: net.RandomNormalLike(x, mean=1.0, scale=2.0),
        stats.norm(1, 2),
    ),
    "RandomUniform": (lambda net, x: net.Add(x, net.RandomUniform(shape=[COUNT])), stats.uniform()),
    "RandomNormal": (
        lambda net, x: net.Add(x, net.RandomNormal(shape=[COUNT], seed=0.0)),
        stats.norm(),
    ),
    "Bernoulli": (lambda net, x: net.Bernoulli(net.Add(x, 0.25)), [0.75, 0.25]),
    "Multinomial": (
        lambda net, _: net.Multinomial(np.log([ODDS]), sample_size=COUNT),
        [0.1, 0.6, 0.3],
    ),
}


@pytest.mark.parametrize("name", ONNX)
def test_onnx(name, tmp_path):
    net = Net()
    build, distribution = ONNX[name]
    path = net.save(tmp_path, build(net, net.feed(np.zeros(COUNT, "f"))))
    assert_follows(convert(path, tmp_path, ["--verify"]), net.sample, distribution)


def test_calibration_sees_the_whole_range_of_the_noise(tmp_path):
    net = Net()
    latent = net.Add(net.Mul(net.input(1, 1), 1e-3), net.RandomNormal(shape=[1, 1]))
    judged = Judged(tmp_path, net, net.MatMul(latent, np.ones((1, 2048), "f")))
    runner = judged.quantize("int8").interpreter().get_signature_runner()
    drawn = [next(iter(runner(**net.sample).values()))[0, 0] for _ in range(2000)]
    assert np.std(drawn) == pytest.approx(1, abs=0.15)


@pytest.mark.parametrize("is_partitionable", [False, True])
def test_jax_draws_its_own_bits(is_partitionable, tmp_path):
    def draw(seed):
        first, second = jax.random.split(jax.random.fold_in(jax.random.key(seed), 3))
        return {
            "bits": jax.random.bits(first, (3, 5)),
            "classes": jax.random.categorical(second, np.log(ODDS), shape=(9,)),
            "integers": jax.random.randint(second, (7,), -3, 100),
            "normal": jax.random.normal(second, (4, 3)),
            "order": jax.random.permutation(first, 6),
            "uniform": jax.random.uniform(first, (5,)),
        }

    with jax.threefry_partitionable(is_partitionable):
        exported = jax.export.export(jax.jit(draw))(np.int32(0))
        (tmp_path / "model.jax").write_bytes(exported.serialize())
        model = convert(tmp_path / "model.jax", tmp_path)
        assert "deterministic=True" in model.summary
        for seed in (0, 2**31 - 1, -5):
            given = np.array(seed, np.int32)
            expected = {f"result[{name!r}]": np.asarray(each) for name, each in draw(given).items()}
            model.check({"seed": given}, expected, tolerance=1e-6)


def test_a_piper_voice(tmp_path):
    name = "en_US-ljspeech-medium.onnx"
    source = downloaded("rhasspy/piper-voices", [f"en/en_US/ljspeech/medium/{name}"]) / name
    model = convert(source, tmp_path)
    # The phonemes of "hello world", between the marks for the start and the end.
    phonemes = [1, 20, 59, 24, 120, 27, 100, 3, 35, 120, 62, 122, 24, 17, 2]
    runner = model.interpreter().get_signature_runner()
    for count in (len(phonemes), 7):
        ids = np.array([[each for phoneme in phonemes[:count] for each in (phoneme, 0)]])
        inputs = {"input": ids, "input_lengths": np.array([ids.size])}
        quiet = inputs | {"scales": np.array([0, 1, 0], "f")}
        expected = run_onnx_runtime(source, quiet)["output"]
        assert expected.std() > 0.01
        assert_matches(runner(**quiet)["output"], expected, MODEL_TOLERANCE, "speech")
    first, second = (
        runner(**inputs, scales=np.array([0.667, 1, 0], "f"))["output"] for _ in range(2)
    )
    assert np.isfinite(first).all()
    assert np.abs(first - second).max() > 0.01
