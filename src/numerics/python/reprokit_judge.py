"""The rule of numerics/compare.cpp, for tensors that stay in a worker or a job. docs/checking.md explains it.

It takes PyTorch's tensors or NumPy's arrays, and imports neither. Both copies run the cases in
testdata/numerics/cases.json.
"""

from __future__ import annotations

import contextlib
import importlib
import math
import sys
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

WHOLE_FACTOR = 3
ELEMENT_FACTOR = 4
ORDER_FACTOR = 13
LARGEST_ORDER_ERROR = 1e-4
NOISE_FACTOR = 10
LUCK = 8
LARGEST_TELLING_ERROR = 0.5
F32_FLOOR = 2.0**-17
F64_FLOOR = 2.0**-33
# Without a float64 run: rounding can flip a comparison or an index, but only in few of the elements.
LARGEST_FLIPPED_SHARE = 0.01
# Elements are widened this many at a time, so that a large tensor needs little more memory.
BLOCK = 1 << 20


class Comparison(NamedTuple):
    verdict: str  # "match", "vacuous" or "mismatch"
    explanation: str = ""
    # For a mismatch: "values", "lost NaN or infinity" or "shape or dtype", and the largest relative error.
    difference: str = ""
    worst_error: float = 0
    # With these, a plain comparison of elements tells the wrong result from a right one.
    rtol: float = 0
    atol: float = 0


class Runs:
    """The three tensors, flat. A complex one counts as its components."""

    def __init__(self, actual: Any, rounded: Any, exact: Any) -> None:
        self.is_torch = hasattr(actual, "detach")
        self.library = importlib.import_module("torch" if self.is_torch else "numpy")
        self.shape = tuple(actual.shape)
        self.actual, self.rounded, self.exact = map(self._flat, (actual, rounded, exact))
        self.size: int = self.actual.shape[0]
        self.is_float = "float" in str(self.actual.dtype)

    def _flat(self, tensor: Any) -> Any:
        tensor = tensor.detach() if self.is_torch else self.library.asarray(tensor)
        if "complex" in str(tensor.dtype):
            tensor = self.library.stack([tensor.real, tensor.imag], -1)
        return tensor.reshape(-1)

    def limits(self, dtype: Any = None) -> Any:
        source = self.library if self.is_torch else sys.modules.get("ml_dtypes", self.library)
        return source.finfo(self.actual.dtype if dtype is None else dtype)

    def widened(self, part: Any) -> Any:
        if self.is_torch:
            return part.to(self.actual.device, self.library.float64 if self.is_float else part.dtype)
        return part.astype("float64") if self.is_float else part

    def blocks(self) -> Iterator[tuple[int, Any, Any, Any]]:
        for first in range(0, self.size, BLOCK):
            a, r, x = (
                self.widened(run[first : first + BLOCK]) for run in (self.actual, self.rounded, self.exact)
            )
            yield first, a, r, x

    def beside_poles(self, actual: Any, other: Any) -> Any:
        """Where `other` is finite and the references are not, any number is as right as its own."""
        if not self.is_float or self.size != math.prod(self.shape):
            return actual
        runs = (self.actual, self._flat(other), self.rounded, self.exact)
        a, o, r, x = (self.library.isfinite(self.widened(run)) for run in runs)
        is_open = (a & o & ~r & ~x).reshape(self.shape)
        return self.library.where(is_open, other, actual) if is_open.any() else actual

    def describe(self, position: int) -> str:
        rest, place = position // (self.size // math.prod(self.shape)), []
        for size in reversed(self.shape):
            rest, coordinate = divmod(rest, size)
            place.append(coordinate)
        values = [self.widened(run[position : position + 1]).item() for run in (self.actual, self.exact)]
        actual, exact = (f"{x:.7g}" if self.is_float else int(x) for x in values)
        return f"{f'element {place[::-1]}' if place else 'the value'} is {actual} and should be {exact}"


class Tally:
    def __init__(self) -> None:
        self.count, self.first = 0, -1

    def add(self, start: int, marked: Any) -> None:
        count = int(marked.sum())
        if count and not self.count:
            self.first = start + int((marked * 1).argmax())
        self.count += count


class Errors:
    """The relative errors of one run."""

    def __init__(self) -> None:
        self.squares = self.fourth_powers = self.worst = 0.0
        self.count, self.worst_at = 0, -1

    def add(self, start: int, errors: Any, counted: Any) -> None:
        errors[~counted] = 0
        squares = errors.clip(0, 1e60) ** 2
        self.squares += float(squares.sum())
        self.fourth_powers += float((squares**2).sum())
        self.count += int(counted.sum())
        if float(errors.max()) > self.worst:
            self.worst, self.worst_at = float(errors.max()), start + int(errors.argmax())

    def rms(self) -> float:
        return math.sqrt(self.squares / self.count) if self.count else 0

    def samples(self) -> float:
        return self.squares / self.fourth_powers * self.squares if self.fourth_powers else 1


def count_elements(count: int) -> str:
    return f"{count} element{'' if count == 1 else 's'}"


def error_floor(limits: Any) -> float:
    return {64: F64_FLOOR, 32: F32_FLOOR}.get(limits.bits, float(limits.eps) / 2)


def luck_of(samples: float) -> float:
    return 1 + LUCK / max(samples, 1)


def allowed_flips(rounded_flips: int, elements: int) -> int:
    return 3 * rounded_flips + min(8, elements // 16) if rounded_flips else 0


def judge_count(runs: Runs, wrong: int, allowed: float, position: int, verdict_within: str) -> Comparison:
    if not wrong or (wrong <= allowed and verdict_within == "match"):
        return Comparison("match")
    text = f"{wrong} of {count_elements(runs.size)} differ: {runs.describe(position)}"
    return Comparison("mismatch", text, "values", 1) if wrong > allowed else Comparison(verdict_within, text)


def compare_integers(runs: Runs, has_exact: bool) -> Comparison:
    wrong, unexplained, flips = Tally(), Tally(), 0
    for start, actual, rounded, exact in runs.blocks():
        wrong.add(start, actual != exact)
        unexplained.add(start, (actual != exact) & (actual != rounded))
        flips += int((rounded != exact).sum())
    position = (unexplained if unexplained.count else wrong).first
    if has_exact:
        return judge_count(runs, wrong.count, allowed_flips(flips, runs.size), position, "match")
    return judge_count(runs, wrong.count, LARGEST_FLIPPED_SHARE * runs.size, position, "vacuous")


def typical_magnitude(runs: Runs) -> float:
    """The root mean square, without a few huge values far above all others, such as a mask's -1e9."""
    count = min(4099, runs.size)
    spacing = runs.size // count
    sample = runs.widened(runs.exact[[i * spacing + i * i % spacing for i in range(count)]]).tolist()
    sizes = sorted(abs(x) for x in sample if math.isfinite(x) and x) or [1.0]
    ceiling, top = min(sizes[-1] * 2.0**40, sys.float_info.max), len(sizes) - 1
    for i in range(top, 0, -1):
        if sizes[i] < 8192 or sizes[top] > 2 * sizes[i]:
            break
        if sizes[i] / 256 >= sizes[i - 1]:
            ceiling, top = sizes[i] / 4, i - 1
    # In units of the largest sample, so that the squares neither overflow nor vanish.
    squares, count = 0.0, 0
    for _, _, _, exact in runs.blocks():
        data = exact[abs(exact) <= ceiling] / sizes[top]
        squares, count = squares + float((data * data).sum()), count + data.shape[0]
    return float(sizes[top] * math.sqrt(squares / count)) if count else 0


class FloatSummary:
    def __init__(self, runs: Runs, gross_error: float) -> None:
        library, limits = runs.library, runs.limits()
        self.floor = error_floor(limits)
        self.typical = typical_magnitude(runs) or min(1, F32_FLOOR / self.floor)
        self.negligible = float(limits.tiny) * (1 if float(limits.tiny) < 1e-30 else float(limits.eps) / 2)
        self.actual, self.rounded, self.misplaced, self.gross = Errors(), Errors(), Tally(), Tally()
        self.domain_flips = self.lost = 0
        near_overflow = float(limits.max) * (1 - ELEMENT_FACTOR * self.floor)
        finite, nan = library.isfinite, library.isnan

        def same_kind(x: Any, y: Any) -> Any:
            return (finite(x) & finite(y)) | (x == y) | (nan(x) & nan(y))

        for start, actual, rounded, exact in runs.blocks():
            self.rounded.add(start, self._errors_of(rounded, exact), finite(rounded) & finite(exact))
            self.domain_flips += int((finite(rounded) & nan(exact)).sum())
            expected = library.where(finite(exact), exact, rounded)
            compared, errors = finite(actual) & finite(expected), self._errors_of(actual, expected)
            self.actual.add(start, errors, compared)
            self.gross.add(start, compared & (errors > gross_error))
            overflows = library.isinf(actual) & (expected * library.sign(actual) > near_overflow)
            misplaced = ~(compared | same_kind(actual, rounded) | same_kind(actual, exact) | overflows)
            self.misplaced.add(start, misplaced)
            self.lost += int((misplaced & finite(actual)).sum())

    def _errors_of(self, values: Any, expected: Any) -> Any:
        distance = (abs(values - expected) - self.negligible).clip(0, None)
        return distance / abs(expected).clip(self.typical, None)


def compare_floats(runs: Runs, has_exact: bool, narrowest: Any) -> Comparison:
    # Cancellation under a square root leaves half of the digits.
    gross_error = ELEMENT_FACTOR * math.sqrt(max(error_floor(runs.limits(x)) for x in (None, narrowest)))
    found = FloatSummary(runs, gross_error)
    actual, rounded = found.actual, found.rounded
    floor, only_noise = found.floor * luck_of(actual.count), rounded.rms() > 1

    def allowance(error: float, factor: float) -> float:
        for_order = min(ORDER_FACTOR * error, LARGEST_ORDER_ERROR)
        return (factor * error + for_order) * luck_of(rounded.samples()) * (NOISE_FACTOR if only_noise else 1)

    allowed = allowance(rounded.rms(), WHOLE_FACTOR) + floor
    element_limit = (
        allowance(rounded.worst, ELEMENT_FACTOR) + ELEMENT_FACTOR * floor if has_exact else gross_error
    )
    is_off = actual.worst > element_limit or (has_exact and actual.rms() > allowed)
    rtol = min(element_limit, actual.worst / 3) if is_off else element_limit

    def mismatch(text: str, difference: str, error: float) -> Comparison:
        return Comparison("mismatch", text, difference, error, rtol, rtol * found.typical + found.negligible)

    if found.misplaced.count > allowed_flips(2 * found.domain_flips, runs.size):
        text = f"NaN or infinity differs from the reference in {count_elements(found.misplaced.count)}: "
        is_lost = found.lost == found.misplaced.count and not is_off
        difference = "lost NaN or infinity" if is_lost else "values"
        return mismatch(text + runs.describe(found.misplaced.first), difference, 1)
    if is_off and not has_exact:
        few = LARGEST_FLIPPED_SHARE * runs.size
        counted = judge_count(runs, found.gross.count, few, actual.worst_at, "vacuous")
        return (
            counted if counted.verdict == "vacuous" else mismatch(counted.explanation, "values", actual.worst)
        )
    if is_off:
        worst = runs.describe(actual.worst_at)
        whole = f"the error is {actual.rms():.2g} where rounding gives {rounded.rms():.2g}: {worst}"
        text = whole if actual.rms() > allowed else f"{worst}, which rounding does not explain"
        return mismatch(text, "values", actual.worst)
    if 2 * actual.count < runs.size:
        count = f"{runs.size - actual.count} of {count_elements(runs.size)}"
        return Comparison("vacuous", f"{count} are NaN or infinite in the reference too")
    if only_noise:
        return Comparison("vacuous", "the values cancel, so that only rounding noise is left")
    if (allowed if has_exact else gross_error) > LARGEST_TELLING_ERROR:
        return Comparison("vacuous", "rounding changes it so much that almost any value would pass")
    return Comparison("match")


def compare(
    actual: Any, rounded: Any, exact: Any, other_roundings: Iterable[Any] = (), narrowest: Any = None
) -> Comparison:
    """Judges `actual` by its error against `exact`, a float64 run, relative to the error of `rounded`.

    `other_roundings` are results of other correct ways to round, and are read only to rule out a mismatch.
    If `exact` is None, only gross errors count: those that no rounding in the tensor's dtype explains, or in
    `narrowest` if the computation went through that narrower dtype.
    """
    if (tuple(actual.shape), actual.dtype) != (tuple(rounded.shape), rounded.dtype):
        types = [f"{str(x.dtype).replace('torch.', '')}{list(x.shape)}" for x in (actual, rounded)]
        return Comparison("mismatch", f"it is {types[0]} and should be {types[1]}", "shape or dtype", 1)
    if 0 in actual.shape:
        return Comparison("match")
    has_exact = exact is not None
    runs = Runs(actual, rounded, exact if has_exact else rounded)
    with contextlib.nullcontext() if runs.is_torch else runs.library.errstate(all="ignore"):
        first = (
            compare_floats(runs, has_exact, narrowest) if runs.is_float else compare_integers(runs, has_exact)
        )
    if first.verdict == "mismatch" and has_exact:
        # A correct run that breaks the rule too shows that `rounded` was lucky, and takes its place.
        for other in other_roundings:
            if compare(other, rounded, exact).verdict == "mismatch":
                again = compare(runs.beside_poles(actual, other), other, exact)
                if again.verdict != "mismatch":
                    return Comparison(again.verdict, "other correct ways to round change it as much")
    return first
