"""Decides whether a compiled call is wrong, or only rounds, breaks ties or draws numbers in its own way."""

from __future__ import annotations

import functools
import random
import sys
from collections.abc import Iterator
from typing import Any

import torch
from reprokit_judge import compare
from reprokit_record import Message
from reprokit_snapshot import is_users_module
from torch_calls import LoadedCall, Results, has_nan, kept, never_compiling
from torch_judge import PERTURBED_RUNS, Shadow


class CallShadow(Shadow):
    """Also notes what a graph's shadow need not: the Python around the ops may act on their values."""

    # Rounding may change how many elements a mask selects, and so the shape of a result.
    has_seen_selection = False
    has_read_random_value = False
    # Of any run. Otherwise a NaN that only the shadow has comes of rounding at the edge of an op's domain.
    has_seen_uninitialised = False

    def __torch_dispatch__(self, op: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        tags = getattr(op, "tags", ())
        CallShadow.has_seen_selection |= torch.Tag.dynamic_output_shape in tags
        if torch.Tag.data_dependent_output in tags and any(
            torch.is_tensor(x) and x in self.random for x in args
        ):
            self.has_read_random_value = True
        return super().__torch_dispatch__(op, types, args, kwargs)


def clear_users_caches() -> None:
    """Dynamo traces through functools' caches. A tensor that one has kept would not seem random."""
    for module in filter(is_users_module, list(sys.modules.values())):
        classes = [each for each in vars(module).values() if isinstance(each, type)]
        for member in (x for holder in (module, *classes) for x in vars(holder).values()):
            if isinstance(member, functools._lru_cache_wrapper) and member.__module__ == module.__name__:
                member.cache_clear()


def run_uncompiled(facts: Message, reseed: bool = False) -> Results:
    clear_users_caches()
    call = LoadedCall(facts).without_dropout()
    if reseed:
        torch.manual_seed(torch.initial_seed() % 1000 + 1)
        random.seed(1)
    with never_compiling():
        return kept(call.run(call.target))


def uninitialised_parts(facts: Message, expected: Results) -> Results:
    """For each result that has such elements, their mask. A deterministic PyTorch fills its new tensors."""
    was_on = torch.are_deterministic_algorithms_enabled()
    only_warned = torch.is_deterministic_algorithms_warn_only_enabled()
    # The public function changes a setting of Inductor's too.
    torch._C._set_deterministic_algorithms(True, warn_only=True)
    try:
        filled = run_uncompiled(facts)
    except Exception:
        return {}
    finally:
        torch._C._set_deterministic_algorithms(was_on, warn_only=only_warned)

    def is_fill(x: Any) -> Any:
        is_integer = not (x.is_floating_point() or x.is_complex() or x.dtype == torch.bool)
        return x == torch.iinfo(x.dtype).max if is_integer else x != x

    masks = {
        name: is_fill(filled[name]) & ~is_fill(value)
        for name, value in expected.items()
        if name in filled and filled[name].shape == value.shape
    }
    return {name: mask for name, mask in masks.items() if mask.any()}


def run_shadowed(facts: Message, perturbation: int) -> Results | None:
    """In float64 or, with a perturbation, as other rounding might give it.

    It leaves out what depends on random numbers. None if the call cannot be followed.
    """
    try:
        call = LoadedCall(facts).without_dropout()
        with never_compiling(), CallShadow(call.tensors, perturbation) as shadow:
            results = call.run(call.target)
        CallShadow.has_seen_uninitialised |= shadow.has_uninitialised
        results = {
            name: value
            for name, value in results.items()
            if not shadow.has_read_random_value and not (torch.is_tensor(value) and value in shadow.random)
        }
        return kept({name: shadow.exact_of(value) for name, value in results.items()})
    except Exception:
        return None


def draws_random_numbers(facts: Message) -> bool:
    def states() -> list[Any]:
        return [torch.get_rng_state(), *([torch.cuda.get_rng_state()] if torch.cuda.is_initialized() else [])]

    call = LoadedCall(facts).without_dropout()
    before = states()
    with never_compiling():
        call.run(call.target)
    return not all(map(torch.equal, before, states()))


def is_same(left: Any, right: Any) -> bool:
    """Up to the order in which a GPU's threads add."""
    if left.shape != right.shape or left.dtype != right.dtype:
        return False
    if not left.is_floating_point():
        return bool(torch.equal(left, right))
    tolerance = 4 * torch.finfo(left.dtype).eps
    left, right = left.double(), right.double()
    typical = float(right.nan_to_num(0, 0, 0).abs().mean()) if right.numel() else 0
    return bool(torch.allclose(left, right, tolerance, tolerance * typical, equal_nan=True))


def first_wrong(facts: Message, compiled: Results, expected: Results, reply: Message) -> Message | None:
    """`expected` is from an uncompiled run before the compiled one. `reply` counts what could be compared."""
    names = [name for name in expected if name in compiled or name.startswith("output")]
    differing = [
        name for name in names if name not in compiled or not is_same(compiled[name], expected[name])
    ]
    reply["compared"] = reply.get("compared", 0) + len(names)
    if not differing:
        return None
    # What changes from one uncompiled run to the next is random, or depends on state that was not captured.
    again = run_uncompiled(facts, reseed=True)
    unset = uninitialised_parts(facts, expected)

    def defined(results: Results) -> Results:
        return {
            name: torch.where(unset[name], torch.zeros_like(x), x)
            if name in unset and x.shape == unset[name].shape
            else x
            for name, x in results.items()
        }

    compiled, expected, again = defined(compiled), defined(expected), defined(again)
    steady = [name for name in differing if name in again and is_same(again[name], expected[name])]
    reply["random"] = reply.get("random", 0) + len(differing) - len(steady)
    for name in differing:
        if has_nan(compiled.get(name)) and not any(map(has_nan, (*expected.values(), *again.values()))):
            return {"result": name, "nan": True, "explanation": "it holds NaNs, and uncompiled it holds none"}
    if not steady:
        return None
    followed = run_shadowed(facts, 0)
    exact = defined(followed or {})
    other_run = functools.cache(lambda perturbation: defined(run_shadowed(facts, perturbation) or {}))
    # Two seeds often agree on a discrete draw, such as a sampled token.
    if followed is not None or draws_random_numbers(facts):
        reply["random"] += sum(name not in exact for name in steady)
        steady = [name for name in steady if name in exact]

    def other_roundings(name: str) -> Iterator[Any]:
        for perturbation in range(1, PERTURBED_RUNS + 1):
            if name in other_run(perturbation):
                yield other_run(perturbation)[name].to(expected[name].dtype)

    for name in steady:
        if name not in compiled:
            return {"result": name, "nan": False, "explanation": "it is missing"}
        if CallShadow.has_seen_selection and compiled[name].shape != expected[name].shape:
            continue
        # It has missed what filled a new tensor, such as an extension's function.
        if CallShadow.has_seen_uninitialised and has_nan(exact.get(name)) and not has_nan(expected[name]):
            del exact[name]
        # Without the float64 run, only what not even bfloat16 could explain counts.
        narrowest = None if name in exact else torch.bfloat16
        comparison = compare(
            compiled[name], expected[name], exact.get(name), other_roundings(name), narrowest
        )
        if comparison.verdict == "mismatch":
            return {"result": name, "nan": False, "explanation": comparison.explanation}
    return None
