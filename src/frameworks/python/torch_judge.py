"""Tells a wrong result from rounding, randomness and uninitialised memory."""

from __future__ import annotations

import contextlib
import functools
import math
import re
from collections.abc import Callable
from typing import Any

import torch
from reprokit_judge import Comparison, compare
from shadowed_launches import following_launches
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map
from torch.utils.weak import WeakIdKeyDictionary

PERTURBED_RUNS = 4
PRODUCTS = re.compile(r"(mm|mv|dot|linear)\b|convolution|attention|cdist")
SUMS = re.compile(r"sum|mean|prod|norm|softmax|\b(var|std)")
POOLING_GRADIENT = re.compile(r"aten\.max_pool(\d)d_with_indices_backward\.default")
# These may give the index of any one of several equal keys.
PICKS = re.compile(r"aten\.(topk|sort|argsort|kthvalue|median|nanmedian)\.")


def widen(value: Any) -> Any:
    if isinstance(value, torch.dtype):
        return torch.complex128 if value.is_complex else torch.float64 if value.is_floating_point else value
    return value.to(widen(value.dtype), copy=True) if torch.is_tensor(value) else value


def is_random(op: Any, args: Any, kwargs: dict[str, Any]) -> bool:
    if "inductor_seed" in str(op) or "inductor_rand" in str(op):
        return True
    if torch.Tag.nondeterministic_seeded not in getattr(op, "tags", ()):
        return False
    names = [argument.name for argument in op._schema.arguments]
    if "dropout_p" not in names:
        return True
    position = names.index("dropout_p")
    return bool(args[position] if position < len(args) else kwargs.get("dropout_p"))


def loses_an_update(op: Any, args: Any, kwargs: dict[str, Any], result: Any) -> bool:
    """Whether a scatter wrote different values to one element, so that any of them may stay."""
    name = getattr(op, "__name__", "").split(".")[0].strip("_").removeprefix("unsafe_")
    if (
        name not in ("index_put", "index_put_impl", "put", "scatter", "index_copy")
        and "max_unpool" not in name
    ):
        return False
    given = {argument.name: value for argument, value in zip(op._schema.arguments, args)} | kwargs
    if given.get("accumulate") or given.get("reduce") or "value" in given:
        return False
    if name == "scatter":
        kept = result.gather(given["dim"], given["index"])
        written = given["src"][tuple(slice(size) for size in kept.shape[: given["src"].ndim])]
    elif name == "index_copy":
        kept, written = result.index_select(given["dim"], given["index"]), given["source"]
    elif name == "put":
        kept, written = result.take(given["index"]).flatten(), given["source"].flatten()
    elif "max_unpool" in name:
        first = -len(given["output_size"])
        kept, written = (
            result.flatten(first).gather(-1, given["indices"].flatten(first)),
            given["self"].flatten(first),
        )
    else:
        kept, written = torch.ops.aten.index(result, given["indices"]), given["values"].to(result.device)
    return bool(((kept != written) & ((kept == kept) | (written == written))).any())


def leaves_its_window(op: Any, args: Any) -> bool:
    """Whether a pooling's gradient has an index that no pooling gives. Kernels treat it in different ways."""
    if not (match := POOLING_GRADIENT.match(str(op))):
        return False
    _, x, window, strides, padding, dilation, _, indices = args
    rest, outside = indices, False
    for axis in range(-1, -1 - int(match[1]), -1):
        size, stride, pad, step = (
            each[axis % len(each)] for each in (window, strides or window, padding, dilation)
        )
        starts = torch.arange(indices.shape[axis], device=indices.device) * stride - pad
        offsets = rest % x.shape[axis] - starts.view(-1, *[1] * (-1 - axis))
        outside |= bool(((offsets < 0) | (offsets >= size * step) | (offsets % step != 0)).any())
        rest = rest // x.shape[axis]
    return outside or bool(rest.any())


def grouped_product(left: Any, right: Any, ends: list[int]) -> Any:
    """PyTorch's has no float64, and leaves uninitialised what is NaN here."""
    if left.ndim == 3:
        return grouped_product(right.mT, left.mT, ends).mT
    cuts_rows = right.ndim == 3
    shape = (left.shape[0], right.shape[-1])
    result = left.new_full(shape if cuts_rows else (len(ends), *shape), torch.nan)
    bounds = [0, *ends, left.shape[0 if cuts_rows else 1]]
    for group, (start, end) in enumerate(zip(bounds, ends) if bounds == sorted(bounds) else ()):
        if cuts_rows:
            result[start:end] = left[start:end] @ right[group]
        else:
            result[group] = left[:, start:end] @ right[start:end]
    return result


class Shadow(TorchDispatchMode):  # type: ignore[misc]
    """Follows an eager run op by op in float64, and notes which tensors depend on random numbers, or
    on which of a scatter's updates stays.

    With a perturbation it rounds instead, as another correct implementation might; see
    compiler/reference/perturbation.cpp. Runs 1 and 2, and 3 and 4, make opposite choices.
    """

    supports_higher_order_operators = True
    # A subclass may let the start of a run pass, and its launches are then not followed either.
    has_begun = True

    def __init__(self, inputs: list[Any], perturbation: int) -> None:
        super().__init__()
        self.exact = WeakIdKeyDictionary()
        self.random = WeakIdKeyDictionary()
        self.has_uninitialised = False
        self.patches = contextlib.ExitStack()
        self.perturbation = perturbation
        self.generator = torch.Generator().manual_seed((perturbation + 1) // 2)
        # Whole storages are widened, so that inputs which share memory still do.
        memories = {}
        for x in filter(torch.is_tensor, inputs):
            key = (x.untyped_storage().data_ptr(), x.dtype)
            if key not in memories:
                memories[key] = widen(x.new_empty(0).set_(x.untyped_storage()))
            self.exact[x] = memories[key].as_strided(x.shape, x.stride(), x.storage_offset())

    def __enter__(self) -> Any:
        self.patches.enter_context(following_launches(self))
        return super().__enter__()

    def __exit__(self, *error: Any) -> None:
        self.patches.close()
        super().__exit__(*error)

    def note_kernels_result(self, tensor: Any, operands: list[Any]) -> None:
        if any(x in self.random for x in operands):
            self.random[tensor] = self.random[tensor if tensor._base is None else tensor._base] = True
        if self.perturbation and tensor.is_floating_point() and 0 not in tensor.stride():
            # The kernel has rounded already, and compiled anew it may round otherwise.
            exact = self.exact[tensor]
            exact.copy_(torch.where(exact == exact.round(), exact, exact * (1 + 2.0**-50)))
            self._round_otherwise("sum", operands, tensor)

    def exact_of(self, value: Any) -> Any:
        if not torch.is_tensor(value):
            return widen(value)
        if value not in self.exact:
            self.exact[value] = widen(value)
        return self.exact[value]

    def __torch_dispatch__(self, op: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        wide_args, wide_kwargs = tree_map(self.exact_of, (args, kwargs))
        result = op(*args, **kwargs)
        leaves = tree_leaves(result)
        try:
            wide = self._follow(op, args, wide_args, wide_kwargs)
        except Exception:
            wide = []
        operands = [x for x in tree_leaves((args, kwargs)) if torch.is_tensor(x)]
        random = (
            is_random(op, args, kwargs)
            or leaves_its_window(op, args)
            or any(x in self.random for x in operands)
        )
        if loses_an_update(op, args, kwargs, result):
            random = True
            self.random[result if result._base is None else result._base] = True
        for i, tensor in enumerate(leaves):
            if torch.is_tensor(tensor):
                self._note(
                    op,
                    tensor,
                    wide[i] if i < len(wide) else None,
                    random or (i == 1 and "aten.mode" in str(op)),
                )
                if self.perturbation and tensor.is_floating_point() and not getattr(op, "is_view", False):
                    self._round_otherwise(str(op), operands, tensor)
        return result

    def _noise_like(self, tensor: torch.Tensor) -> Any:
        noise = torch.rand(tensor.shape, generator=self.generator, dtype=torch.float64) - 0.5
        return (noise if self.perturbation % 2 else -noise).to(tensor.device)

    def _follow(self, op: Any, args: Any, wide_args: Any, wide_kwargs: dict[str, Any]) -> list[Any]:
        # Reinterpreted bits mean something only at their own width.
        if str(op) == "aten.view.dtype":
            return [widen(wide_args[0].to(args[0].dtype).view(args[1]))]
        if str(op) == "aten._grouped_mm.default" and min(args[0].ndim, args[1].ndim) == 2:
            product = grouped_product(wide_args[0], wide_args[1], args[2].tolist())
            self.has_uninitialised |= bool(product.isnan().any())
            return [product]
        wide: list[Any] = tree_leaves(op(*wide_args, **wide_kwargs))
        has_indices = len(wide) == 2 or "argsort" in str(op)
        if self.perturbation and PICKS.match(str(op)) and has_indices and not wide_kwargs.get("stable"):
            keys = wide_args[0].double().nan_to_num(1e301, 1e300, -1e300)
            untied = keys + self._noise_like(keys) * (keys.abs() * 1e-12 + 1e-300)
            wide[-1] = tree_leaves(op(untied, *wide_args[1:], **wide_kwargs))[-1]
            is_unsorted = "topk" in str(op) and len(args) > 4 and not args[4]
            if is_unsorted and self.perturbation % 2:
                wide = [x.flip(args[2]) for x in wide]
        return wide

    def _round_otherwise(self, name: str, operands: list[Any], tensor: torch.Tensor) -> None:
        is_f64, is_sum = tensor.dtype == torch.float64, PRODUCTS.search(name) or SUMS.search(name)
        exact = self.exact[tensor]
        # In f64 nothing shows whether an op rounded or only moved its operands.
        if (is_f64 and not is_sum) or not exact.numel() or 0 in exact.stride():
            return
        terms = (
            max((max((x.numel() // exact.numel(), *x.shape)) for x in operands), default=1) if is_sum else 1
        )
        drift = (2.0**-53 if is_f64 else 2.0**-24) * (1 + math.sqrt(terms))
        if tensor.is_cuda and tensor.dtype == torch.float32 and PRODUCTS.search(name):
            drift += 2.0**-11  # TF32
        step = exact.abs().log2().floor().exp2() * torch.finfo(tensor.dtype).eps / 2 + drift * exact.abs()
        is_inexact = exact.isfinite() & (
            exact.to(torch.float32 if is_f64 else tensor.dtype).double() != exact
        )
        exact.copy_(
            torch.where(is_inexact, exact + self._noise_like(exact).sign() * step, exact).to(tensor.dtype)
        )

    def _note(self, op: Any, tensor: torch.Tensor, exact: Any, random: bool) -> None:
        if not torch.is_tensor(exact) or exact.shape != tensor.shape:
            exact = widen(tensor)
        elif exact.dtype != widen(exact.dtype):  # a factory that was given no dtype
            exact = widen(exact)
        uninitialised = str(op).startswith(("aten.empty", "aten.new_empty", "prims.empty"))
        if uninitialised and exact.is_floating_point():
            exact.fill_(torch.nan)
            self.has_uninitialised = True
        elif uninitialised or random:
            self.random[tensor] = True
        self.exact[tensor] = exact


def compare_plain_values(compiled: Any, eager: Any) -> Comparison:
    """For results of which at least one is no tensor."""
    if isinstance(compiled, float) and isinstance(eager, float):
        return compare(torch.tensor(compiled), torch.tensor(eager), None)
    if torch.is_tensor(compiled) == torch.is_tensor(eager) and compiled == eager:
        return Comparison("match")
    return Comparison("mismatch", f"it is {compiled} and should be {eager}", "values", 1)


def judge(
    compiled: list[Any], eager: list[Any], module: Any, make_inputs: Callable[[], list[Any]]
) -> list[tuple[int, Comparison]]:
    """The wrong results, by position. Both lists are the outputs of `module` and then its inputs."""

    @functools.cache
    def follow(perturbation: int) -> tuple[Shadow, list[Any]]:
        inputs = make_inputs()
        with Shadow(inputs, perturbation) as shadow:
            return shadow, [*module(*inputs), *inputs]

    def judge_one(i: int) -> Comparison:
        actual, rounded = compiled[i], eager[i]
        if not torch.is_tensor(actual) or not torch.is_tensor(rounded):
            return compare_plain_values(actual, rounded)
        # The float64 run is dear, and most results pass without it.
        if actual.dtype == rounded.dtype and torch.equal(actual, rounded):
            return Comparison("match")
        first = compare(actual, rounded, rounded)
        if first.verdict != "mismatch" or first.difference == "shape or dtype":
            return first
        shadow, again = follow(0)
        if again[i] in shadow.random or again[i].shape != rounded.shape:
            return Comparison("vacuous")
        unset = shadow.exact_of(again[i]).isnan().to(actual.device) & shadow.has_uninitialised

        def defined(tensor: Any) -> Any:
            return torch.where(unset, torch.zeros_like(tensor), tensor) if unset.any() else tensor

        def shadow_of(perturbation: int) -> Any:
            run, results = follow(perturbation)
            return defined(run.exact_of(results[i]).to(actual.device))

        others = (shadow_of(k + 1).to(rounded.dtype) for k in range(PERTURBED_RUNS))
        return compare(defined(actual), defined(rounded), shadow_of(0), others)

    comparisons = [(i, judge_one(i)) for i in range(len(eager))]
    return [(i, comparison) for i, comparison in comparisons if comparison.verdict == "mismatch"]
