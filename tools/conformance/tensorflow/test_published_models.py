"""Trained models that others published. They are not part of this repository."""

import pytest
import tensorflow as tf

from conformance.harness import (
    MODEL_TOLERANCE,
    SHARED_MODELS,
    RefusedError,
    convert,
    relative_error,
)
from conformance.tensorflow.saved_models import random, session_answers, v1

pytestmark = pytest.mark.skipif(not SHARED_MODELS.is_dir(), reason="no published models here")


@pytest.mark.parametrize("name", ["DS_CNN_S.pb", "CNN_S.pb"])
def test_frozen_keyword_spotter(name, tmp_path):
    flags = ["--inputs", "Mfcc", "--shape", "Mfcc=1,49,10", "--outputs", "labels_softmax"]
    model = convert(SHARED_MODELS / name, tmp_path, flags)
    samples = [random(1, 49, 10, seed=seed) for seed in range(3)]
    with v1.Session(graph=tf.Graph()) as session:
        tf.import_graph_def(v1.GraphDef.FromString((SHARED_MODELS / name).read_bytes()), name="")
        answers = [session.run("labels_softmax:0", {"Mfcc:0": sample}) for sample in samples]
    assert relative_error(answers[0], answers[1]) > 10 * MODEL_TOLERANCE
    for sample, answer in zip(samples, answers, strict=True):
        model.check({"Mfcc": sample}, {"labels_softmax": answer})
    assert not model.ops().among("ADD", "MUL", "RELU", "TRANSPOSE")


def test_the_decoding_of_a_file_is_listed_when_not_cut_off(tmp_path):
    with pytest.raises(RefusedError) as refusal:
        convert(SHARED_MODELS / "DS_CNN_S.pb", tmp_path)
    for word in ("DecodeWav", "--inputs"):
        assert word in str(refusal.value)


@pytest.mark.parametrize("batch", [1, 3])
def test_keras_2_keyword_spotter(batch, tmp_path):
    source = SHARED_MODELS / "kws_saved_model"
    model = convert(source, tmp_path)
    inputs = {"input_1": random(batch, 49, 10, 1)}
    model.check(inputs, session_answers(source, inputs))
    assert not model.ops().among("ADD", "MUL", "RELU", "SHAPE")
