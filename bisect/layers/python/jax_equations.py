"""Runs parts of a traced call: up to one of the user's lines, or the body of a call or a loop within it."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import jax
from jax._src import core, source_info_util
from reprokit_record import Message, is_users_file, place

# How many equations are kept whole. Any further numbers are a cut within the body of the next.
Cut = tuple[int, ...]
Body = Callable[..., list[Any]]


def equations_of(closed: Any) -> list[Any]:
    """Without those that only print."""
    return [equation for equation in closed.jaxpr.eqns if equation.outvars]


def line_of(equation: Any) -> Message | None:
    traceback = equation.source_info.traceback
    frames = source_info_util.user_frames(traceback) if traceback else ()
    return next(
        (place(f.file_name, f.start_line, f.function_name) for f in frames if is_users_file(f.file_name)),
        None,
    )


def evaluate(closed: Any, equations: list[Any], inputs: Sequence[Any]) -> dict[int, Any]:
    """The value of each variable, by its id."""
    variables = [*closed.jaxpr.constvars, *closed.jaxpr.invars]
    variables += [
        value for equation in equations for value in equation.outvars if not isinstance(value, core.DropVar)
    ]
    changes = {"eqns": equations, "outvars": variables}
    whole = closed.jaxpr.replace(**changes, debug_info=closed.jaxpr.debug_info._replace(result_paths=None))
    return dict(zip(map(id, variables), core.eval_jaxpr(whole, closed.consts, *inputs)))


def read(values: dict[int, Any], atoms: Sequence[Any]) -> list[Any]:
    return [values[id(atom)] if id(atom) in values else atom.val for atom in atoms]


def inline(body: Body, equation: Any, operands: list[Any]) -> list[Any]:
    return body(*operands)


def first_pass(body: Body, equation: Any, operands: list[Any]) -> list[Any]:
    return body(*operands[equation.params["cond_nconsts"] :])


def count_unstacked(outer: list[Any], inner: list[Any]) -> int:
    """Of a scan's operands or results, which have the stacked ones last."""
    return sum(whole.aval.ndim == part.aval.ndim for whole, part in zip(outer, inner))


def each_slice(body: Body, equation: Any, operands: list[Any]) -> list[Any]:
    """The carry stays as it starts, since the rest of the body would compute the next."""
    first = count_unstacked(equation.invars, body_of(equation).jaxpr.invars)

    def step(_: None, slices: list[Any]) -> tuple[None, list[Any]]:
        return None, body(*operands[:first], *slices)

    return list(jax.lax.scan(step, None, operands[first:], equation.params["length"])[1])


def each_shard(body: Body, equation: Any, operands: list[Any]) -> list[Any]:
    params = equation.params
    axes = params.get("newly_manual_axes") or params["manual_axes"]
    stacked = jax.shard_map(
        lambda *shards: [jax.numpy.asarray(value)[None] for value in body(*shards)],
        out_specs=jax.P(tuple(name for name in params["mesh"].axis_names if name in axes)),
        axis_names=axes,
        **{name: params[name] for name in ("mesh", "in_specs", "check_vma")},
    )
    return list(stacked(*operands))


# For each primitive: the parameter that holds its body, and how to run a part of that in its place.
BODIES = {
    "jit": ("jaxpr", inline),
    "remat2": ("jaxpr", inline),
    "closed_call": ("call_jaxpr", inline),
    "custom_jvp_call": ("call_jaxpr", inline),
    "custom_vjp_call": ("call_jaxpr", inline),
    "while": ("body_jaxpr", first_pass),
    "scan": ("jaxpr", each_slice),
    "shard_map": ("jaxpr", each_shard),
}


def body_of(equation: Any) -> Any:
    body = equation.params[BODIES[equation.primitive.name][0]]
    return body if hasattr(body, "consts") else core.ClosedJaxpr(body, ())


def passes_of(equation: Any, operands: list[Any]) -> Iterator[tuple[list[Any], list[Any]]]:
    """The real operands and results of each run of the body of a call or a scan."""
    closed = body_of(equation)
    body = jax.jit(functools.partial(run_until, closed, None))
    if BODIES[equation.primitive.name][1] is inline:
        yield operands, body(*operands)
    if equation.primitive.name != "scan":
        return
    first = count_unstacked(equation.invars, closed.jaxpr.invars)
    carried = count_unstacked(equation.outvars, closed.jaxpr.outvars)
    state = operands[:first]
    for turn in range(equation.params["length"])[:: -1 if equation.params["reverse"] else 1]:
        given = [*state, *(stacked[turn] for stacked in operands[first:])]
        results = body(*given)
        yield given, results
        state = [*state[: first - carried], *results[:carried]]


def cuts_within(equation: Any) -> list[tuple[Message | None, Cut]]:
    if equation.primitive.name not in BODIES:
        return []
    body = body_of(equation)
    cuts = list(cuts_of(body))
    lines = {(where["file"], where["line"]) for where, _ in cuts if where}
    # A library's function is traced once, and so may bear the line of another call.
    return cuts if len(lines) > 1 or is_users_file(body.jaxpr.debug_info.func_filename or "") else []


def cuts_of(closed: Any) -> Iterator[tuple[Message | None, Cut]]:
    for position, equation in enumerate(equations_of(closed)):
        yield from ((where, (position, *cut)) for where, cut in cuts_within(equation))
        yield line_of(equation), (position + 1,)


def lines_of(closed: Any) -> list[tuple[Message | None, Cut]]:
    """The user's lines in the order in which they were traced, each with the cut behind its equations."""
    lines: list[tuple[Message | None, Cut]] = []
    for where, cut in cuts_of(closed):
        if lines and where in (None, lines[-1][0]):
            where = lines.pop()[0]
        lines.append((where, cut))
    return lines


def run_until(closed: Any, cut: Cut | None, *inputs: Any) -> list[Any]:
    """Gives all that the rest would read. Without a cut, that is the call's results."""
    equations = equations_of(closed)
    if cut is None:
        return read(evaluate(closed, equations, inputs), closed.jaxpr.outvars)
    kept, rest = equations[: cut[0]], equations[cut[0] :]
    values = evaluate(closed, kept, inputs)
    needed = {id(atom) for atom in (*closed.jaxpr.outvars, *(x for each in rest for x in each.invars))}
    results = read(values, [atom for each in kept for atom in each.outvars if id(atom) in needed])
    if cut[1:]:
        body = functools.partial(run_until, body_of(rest[0]), cut[1:])
        results += BODIES[rest[0].primitive.name][1](body, rest[0], read(values, rest[0].invars))
    return results
