"""Stands in for tf.lite.TFLiteConverter. TensorFlow's own enumerations and types serve as well."""

from __future__ import annotations

import enum
import itertools
import warnings
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from liteconv._calibration import MOST_SAMPLES, peek
from liteconv._commands import inspect, scratch
from liteconv._conversion import convert
from liteconv._options import StrPath, type_name
from liteconv._results import Diagnostic, Error, Result, refusal


class Optimize(enum.Enum):
    DEFAULT = "DEFAULT"
    OPTIMIZE_FOR_SIZE = "OPTIMIZE_FOR_SIZE"
    OPTIMIZE_FOR_LATENCY = "OPTIMIZE_FOR_LATENCY"


class OpsSet(enum.Enum):
    TFLITE_BUILTINS = "TFLITE_BUILTINS"
    # This only allows more ops, and none of them is ever written.
    SELECT_TF_OPS = "SELECT_TF_OPS"
    TFLITE_BUILTINS_INT8 = "TFLITE_BUILTINS_INT8"
    EXPERIMENTAL_TFLITE_BUILTINS_ACTIVATIONS_INT16_WEIGHTS_INT8 = (
        "EXPERIMENTAL_TFLITE_BUILTINS_ACTIVATIONS_INT16_WEIGHTS_INT8"
    )


@dataclass(slots=True)
class TargetSpec:
    supported_ops: Iterable[Any] = field(default_factory=lambda: {OpsSet.TFLITE_BUILTINS})
    supported_types: Iterable[Any] = field(default_factory=set)


@dataclass
class RepresentativeDataset:
    input_gen: Callable[[], Iterable[Any]]


_SETTINGS = {
    "optimizations",
    "representative_dataset",
    "target_spec",
    "inference_input_type",
    "inference_output_type",
    "result",
}
# These choose between TensorFlow's ways of converting, or allow what liteconv never needs.
_WITHOUT_EFFECT = {
    "allow_custom_ops",
    "experimental_enable_resource_variables",
    "experimental_new_converter",
    "experimental_new_quantizer",
    "_experimental_lower_tensor_list_ops",
}


def _cannot_honour(setting: str, reason: str) -> Error:
    return refusal("invalid-option", f"{setting} cannot be honoured: {reason}")


def _members(kind: type[enum.Enum], setting: str, given: Any) -> set[Any]:
    each = [given] if isinstance(given, enum.Enum | str) else given or ()
    names = {str(getattr(member, "name", member)) for member in each}
    if unknown := sorted(names - kind.__members__.keys()):
        raise _cannot_honour(setting, f"liteconv has no {unknown[0]}")
    return {kind[name] for name in names}


class TFLiteConverter:
    def __init__(self, funcs: Sequence[Any], trackable_obj: Any = None) -> None:
        # Gives convert()'s arguments, and may write into the folder that it gets.
        self._source: Callable[[Path], dict[str, Any]]
        vars(self)["_source"] = lambda folder: _of_functions(funcs, trackable_obj, folder)
        self.optimizations: Any = set()
        self.representative_dataset: Any = None
        self.target_spec: Any = TargetSpec()
        self.inference_input_type: Any = "float32"
        self.inference_output_type: Any = "float32"
        # That of the last conversion, with its diagnostics.
        self.result: Result | None = None

    def __setattr__(self, name: str, value: object) -> None:
        if name not in _SETTINGS | _WITHOUT_EFFECT:
            raise _cannot_honour(name, "liteconv has no such setting")
        super().__setattr__(name, value)

    @classmethod
    def _of(cls, **arguments: Any) -> TFLiteConverter:
        converter = cls([])
        vars(converter)["_source"] = lambda _: arguments
        return converter

    @classmethod
    def from_keras_model(cls, model: Any) -> TFLiteConverter:
        return cls._of(model=model)

    @classmethod
    def from_saved_model(
        cls,
        saved_model_dir: StrPath,
        signature_keys: Sequence[str] | None = None,
        tags: Iterable[str] | None = None,
    ) -> TFLiteConverter:
        keys, shared = list(signature_keys or ()), {"tags": sorted(tags) if tags else None}
        if len(keys) <= 1:
            return cls._of(model=saved_model_dir, signature=keys[0] if keys else None, **shared)

        def only_those(folder: Path) -> dict[str, Any]:
            import tensorflow as tf

            from liteconv._frameworks.tensorflow_models import save

            loaded = tf.saved_model.load(str(saved_model_dir), shared["tags"])
            return {"model": save({key: loaded.signatures[key] for key in keys}, loaded, folder)}

        converter = cls([])
        vars(converter)["_source"] = only_those
        return converter

    @classmethod
    def from_concrete_functions(
        cls, funcs: Sequence[Any], trackable_obj: Any = None
    ) -> TFLiteConverter:
        return cls(funcs, trackable_obj)

    @classmethod
    def experimental_from_jax(
        cls, serving_funcs: Sequence[Any], inputs: Sequence[Sequence[tuple[str, Any]]]
    ) -> TFLiteConverter:
        if len(serving_funcs) != 1:
            raise _cannot_honour("serving_funcs", "it takes one function")
        import jax.numpy as jnp

        sample = {name: jnp.asarray(value) for name, value in inputs[0]}
        return cls._of(
            model=lambda **named: serving_funcs[0](*named.values()), sample_inputs=sample
        )

    def _calibration(self) -> Any:
        dataset = getattr(self.representative_dataset, "input_gen", self.representative_dataset)
        first, samples = peek(dataset() if callable(dataset) else dataset)
        if not (isinstance(first, tuple) and isinstance(first[0], str)):
            return samples
        by_signature: dict[str, list[Any]] = {}
        for key, sample in itertools.islice(samples, 10 * MOST_SAMPLES):
            by_signature.setdefault(key, []).append(sample)
        return by_signature

    def _mode(self, ops: set[Any]) -> str | None:
        types = {type_name(each) for each in self.target_spec.supported_types or ()}
        if unknown := sorted(types - {"float32", "float16", "int8"}):
            raise _cannot_honour("supported_types", f"liteconv does not quantize to {unknown[0]}")
        has_samples = self.representative_dataset is not None
        is_16x8 = OpsSet.EXPERIMENTAL_TFLITE_BUILTINS_ACTIVATIONS_INT16_WEIGHTS_INT8 in ops
        wants_integers = is_16x8 or OpsSet.TFLITE_BUILTINS_INT8 in ops
        if "float16" in types and (wants_integers or "int8" in types):
            raise _cannot_honour("target_spec", "it asks for both float16 and integers")
        if wants_integers and has_samples:
            return "int16x8" if is_16x8 else "int8"
        # Without samples, only a model with fake quantization can have integer activations.
        if wants_integers or not _members(Optimize, "optimizations", self.optimizations):
            return None
        return "float16" if "float16" in types else "int8" if has_samples else "dynamic"

    def convert(self) -> bytes:
        for name in ("experimental_select_user_tf_ops", "experimental_supported_backends"):
            if getattr(self.target_spec, name, None):
                raise _cannot_honour(name, "liteconv has no such setting")
        ops = _members(OpsSet, "supported_ops", self.target_spec.supported_ops)
        _members(Optimize, "optimizations", self.optimizations)
        mode = self._mode(ops)
        ends = {"input_type": self.inference_input_type, "output_type": self.inference_output_type}
        types = {key: type_name(each) for key, each in ends.items() if type_name(each) != "float32"}
        has_samples = mode in ("int8", "int16x8")
        options: dict[str, Any] = {
            "quantize": mode,
            "calibration": self._calibration() if has_samples else None,
        }
        if types and mode in ("dynamic", "float16"):
            raise _cannot_honour(
                f"inference_{next(iter(types))}", "integers there need a representative_dataset"
            )
        if types:
            # Only a type for both ends goes to the floats alone, whatever else there is.
            options |= {"io_type": next(iter(types.values()))}
            options |= {
                key: types.get(key, "float32")
                for key in ends
                if types.get(key) != options["io_type"]
            }
        with scratch() as folder:
            self.result = convert(**_with_one_name(self._source(folder)), **options)
        if ops and ops.isdisjoint({OpsSet.TFLITE_BUILTINS, OpsSet.SELECT_TF_OPS}):
            _require_integers(self.result)
        for each in self.result.diagnostics:
            if each.severity == "warning":
                warnings.warn(each.message, stacklevel=2)
        return self.result.data


def _of_functions(functions: Sequence[Any], owner: Any, folder: Path) -> dict[str, Any]:
    from liteconv._frameworks.tensorflow_models import export_flat, flattened, save, traced

    if len(functions) == 1:
        return {"model": export_flat(*flattened(functions[0]), None, owner, folder)}
    keyed = {each.graph.name: traced(*flattened(each)) for each in functions}
    if len(keyed) < max(len(functions), 1):
        raise _cannot_honour("funcs", "it takes functions with different names")
    return {"model": save(keyed, owner, folder)}


def _with_one_name(arguments: dict[str, Any]) -> dict[str, Any]:
    """Keras exports its function under two keys, and scripts expect a file with one."""
    if "signature" not in arguments or arguments["signature"]:
        return arguments
    file = inspect(arguments["model"], tags=arguments["tags"]).file
    is_twice = file and {each.key for each in file.signatures} == {"serve", "serving_default"}
    return {**arguments, "signature": "serving_default"} if is_twice else arguments


def _require_integers(result: Result) -> None:
    file = inspect(result).file
    assert file
    ports = {(each.key, port) for each in file.signatures for port in [*each.inputs, *each.outputs]}
    if file.tensor_types.get("f32", 0) > sum(port.type == "f32" for _, port in ports):
        message = (
            "supported_ops allows only integer ops, but some are float; give a "
            "representative_dataset if there is none, or else allow TFLITE_BUILTINS too"
        )
        causes = [
            each
            for each in result.diagnostics
            if each.code in ("left-in-float", "chosen-precisions")
        ]
        raise Error([Diagnostic("platform-limit", "error", message), *causes])
