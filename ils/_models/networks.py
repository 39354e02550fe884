"""Runs a torch module on a frame."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
lazy import torch

from ils._models.base import as_lines
from ils._models.estimators import comes_from

METHODS = ("predict", "predict_proba", "__call__")


def is_network(model: Any) -> bool:
    return any(comes_from(model, "torch", name) for name in ("Module", "ExportedProgram", "ScriptFunction"))


class Network:
    """A module, however it was exported. `function` is one of its methods, to call in place of them all."""

    def __init__(self, module: Any, function: Callable[[Any], Any] | None = None) -> None:
        if isinstance(module, torch.export.ExportedProgram):
            module = module.module()
        # A compiled module computes what its original does, and would compile again for new batch sizes.
        self._module, self._function = getattr(module, "_orig_mod", module), function
        self._forms: dict[str, Any] = {}
        self._fewest, self._most = _batch_limits(self._module)

    def methods(self, example: pd.DataFrame) -> list[str]:
        """Those of `METHODS` that can be called on rows. Each is tried, to learn what it takes."""
        failure = None
        for name in ["__call__"] if self._function else METHODS:
            for form in self._likely_forms(name) if callable(getattr(self._module, name, None)) else ():
                try:
                    self._run(name, form, example)
                except Exception as error:  # a module refuses an input with any type of error
                    failure = failure if failure and failure[0] == name else (name, error)
                else:
                    self._forms[name] = form
                    break
        if not self._forms and failure:
            raise failure[1]
        if _exported_input(self._module) is not None:
            first, second = (self.ask("__call__", example) for _ in range(2))
            if not np.allclose(first, second, equal_nan=True):
                raise ValueError("The network's outputs are random. Call eval() on it before exporting it.")
        return list(self._forms)

    def ask(self, name: str, rows: pd.DataFrame) -> np.ndarray:
        return self._run(name, self._forms[name], rows)

    def _likely_forms(self, name: str) -> list[Any]:
        """The dtypes of tensor to try. A method that the owner added may take an array or a frame."""
        held = [tensor.dtype for tensor in self._tensors() if tensor.is_floating_point()]
        if (traced := _exported_input(self._module)) is not None:
            held = [traced.dtype]
        floats = [torch.get_default_dtype(), torch.float32, torch.float64, torch.float16, torch.bfloat16]
        plain = [] if name == "__call__" and not self._function else ["float32", "float64", "frame"]
        return list(dict.fromkeys([*held, *floats, torch.int64, *plain]))

    def _tensors(self) -> Iterator[Any]:
        is_module = isinstance(self._module, torch.nn.Module)
        return chain(self._module.parameters(), self._module.buffers()) if is_module else iter(())

    def _run(self, name: str, form: Any, rows: pd.DataFrame) -> np.ndarray:
        method = self._function or getattr(self._module, name)
        size, outputs = min(len(rows), self._most), []
        with _evaluating(self._module), torch.no_grad():
            for start in range(0, len(rows), size):
                batch = rows.iloc[start : start + size]
                padded = (
                    batch if len(batch) >= self._fewest else batch.iloc[np.arange(self._fewest) % len(batch)]
                )
                result = method(self._convert(padded, form))
                if isinstance(result, tuple | dict) or (name == "__call__" and isinstance(result, list)):
                    raise TypeError(
                        f"The network returned a {type(result).__name__}, not a tensor. "
                        "Wrap it in a module that returns the class scores alone."
                    )
                outputs.append(as_lines(result, len(padded))[: len(batch)])
        return np.concatenate(outputs)

    def _convert(self, rows: pd.DataFrame, form: Any) -> Any:
        if form == "frame":
            return rows.copy(deep=False)
        numbers = rows.to_numpy(dtype=float, na_value=np.nan)
        if isinstance(form, str):
            return numbers.astype(form, order="C")
        if not form.is_floating_point and (numbers % 1).any():
            raise ValueError("The network takes whole numbers, but the rows hold others.")
        device = next((tensor.device for tensor in self._tensors()), None)
        return torch.tensor(np.ascontiguousarray(numbers), dtype=form, device=device)


@contextmanager
def _evaluating(network: Any) -> Iterator[None]:
    """Evaluation mode, without which dropout would make each answer a matter of luck."""
    modules = network.modules() if isinstance(network, torch.nn.Module) else ()
    training = [module for module in modules if getattr(module, "training", False)]
    if training:
        with suppress(NotImplementedError):  # an exported module's mode is fixed
            network.eval()
    try:
        yield
    finally:
        for module in training:
            module.training = True


def _exported_input(module: Any) -> Any:
    """The stand-in tensor with which `torch.export` traced the module, if it did."""
    if not isinstance(module, torch.fx.GraphModule):
        return None
    return next((node.meta.get("val") for node in module.graph.nodes if node.op == "placeholder"), None)


def _batch_limits(module: Any) -> tuple[int, int]:
    """The fewest and the most rows that one call takes. An export fixes the number unless told otherwise."""
    if (traced := _exported_input(module)) is None:
        return 1, sys.maxsize
    if isinstance(size := traced.shape[0], int):
        return size, size
    allowed = size.node.shape_env.bound_sympy(size.node.expr)
    return max(1, int(allowed.lower)), int(min(allowed.upper, sys.maxsize))
