"""Rewrites the score_mod and mask_mod of each flex attention in a graph of Dynamo's, as a user might.

They are compiled into the attention's kernel, so no setting and no graph break reaches into them.
"""

from __future__ import annotations

import operator
from collections.abc import Iterator
from typing import Any, NamedTuple

import torch
from reprokit_record import Message, quoted_users_line
from torch.fx import Graph, GraphModule, Node

# The batch, the head, the query and the key.
INDICES = 4
TABLES: list[tuple[GraphModule, torch.dtype]] = []


@torch.library.custom_op("reprokit::flex_table", mutates_args=())  # type: ignore[misc]
def flex_table(number: int, sizes: list[int], device: torch.device) -> torch.Tensor:
    """An op of its own, so that the compiler has no part in the values."""
    function, dtype = TABLES[number]
    indices = torch.meshgrid([torch.arange(size, device=device) for size in sizes], indexing="ij")
    return torch.empty(sizes, dtype=dtype, device=device).copy_(function(*indices))


flex_table.register_fake(
    lambda number, sizes, device: torch.empty(sizes, dtype=TABLES[number][1], device=device)
)


class Modifier(NamedTuple):
    """A score_mod or a mask_mod. Its parameters are the score, if any, the indices, and what it captures."""

    attention: Node
    module: GraphModule
    first_index: int
    # The position of the captured values among the attention's arguments.
    captured_at: int

    def parameters(self) -> list[Node]:
        return list(self.module.graph.find_nodes(op="placeholder"))

    def indices(self) -> list[Node]:
        return self.parameters()[self.first_index :][:INDICES]

    def size_of(self, index: Node) -> Node:
        axis, (query, key) = self.indices().index(index), self.attention.args[:2]
        return self.attention.graph.call_method("size", (key, 2) if axis == 3 else (query, axis))

    def capture(self, position: int, value: Node) -> None:
        captured = list(self.attention.args[self.captured_at])
        captured[position : position + 1] = [value]
        self.attention.update_arg(self.captured_at, tuple(captured))

    def look_up(self, node: Node, table: Node, indices: list[Node]) -> None:
        """Whatever reads `node` then reads an element of `table`."""
        with self.module.graph.inserting_after(self.parameters()[-1]):
            element = self.module.graph.call_function(operator.getitem, (table, tuple(indices)))
        node.replace_all_uses_with(element, lambda user: user is not element)

    def learned_scalars(self) -> dict[int, Node]:
        """By their positions among what is captured."""
        return {
            position: parameter
            for position, parameter in enumerate(self.parameters()[self.first_index + INDICES :])
            if is_scalar(parameter) and parameter.meta["example_value"].requires_grad
        }

    def index_arithmetic(self) -> dict[Node, list[Node]]:
        """The values that follow from the indices alone, each with the nodes that it needs."""
        needs = {index: [index] for index in self.indices()}
        for node in self.module.graph.nodes:
            operands = node.all_input_nodes
            if operands and all(each in needs for each in operands) and is_scalar(node):
                needs[node] = [*dict.fromkeys(each for operand in operands for each in needs[operand]), node]
        return {node: needed for node, needed in needs.items() if node.op != "placeholder"}

    def index_scalars(self) -> None:
        head = self.indices()[1]
        for position, parameter in self.learned_scalars().items():
            given = self.attention.args[self.captured_at][position]
            self.capture(position, self.attention.graph.call_method("repeat", (given, self.size_of(head))))
            self.look_up(parameter, parameter, [head])

    def tabulate(self, lines: list[Message]) -> None:
        chosen = {node: needed for node, needed in self.index_arithmetic().items() if line_of(node) in lines}
        results = [node for node in chosen if not chosen.keys() >= node.users.keys()]
        for node, function in {node: function_of(chosen[node]) for node in results}.items():
            value = node.meta["example_value"]
            TABLES.append((function, value.dtype))
            indices = [each for each in chosen[node] if each.op == "placeholder"]
            arguments = (len(TABLES) - 1, list(map(self.size_of, indices)), value.device)
            table = self.attention.graph.call_function(torch.ops.reprokit.flex_table.default, arguments)
            self.capture(len(self.attention.args[self.captured_at]), table)
            with self.module.graph.inserting_after(self.parameters()[-1]):
                parameter = self.module.graph.placeholder(f"table_{len(TABLES)}")
            self.look_up(node, parameter, indices)


def is_scalar(node: Node) -> bool:
    value = node.meta.get("example_value")
    return bool(torch.is_tensor(value) and value.dim() == 0)


def line_of(node: Node) -> Message | None:
    return quoted_users_line(node.meta.get("stack_trace") or "")


def function_of(nodes: list[Node]) -> GraphModule:
    """From the placeholders among them to the last."""
    graph, copies = Graph(), dict[Node, Node]()
    for node in sorted(nodes, key=lambda each: each.op != "placeholder"):
        copies[node] = graph.node_copy(node, copies.__getitem__)
    graph.output(copies[nodes[-1]])
    return GraphModule(torch.nn.Module(), graph)


def modifiers_in(whole: GraphModule) -> Iterator[Modifier]:
    for holder in [each for each in whole.modules() if isinstance(each, GraphModule)]:
        for node in holder.graph.nodes:
            if node.op == "call_function" and str(node.target) == "flex_attention":
                yield Modifier(node, getattr(holder, node.args[3].target), 1, 7)
                yield Modifier(node, getattr(holder, node.args[4][-1].target), 0, 8)


class FlexRewriter:
    """A backend. `found` has the lines that each rewrite could change, and that of the first call."""

    def __init__(self, change: Message, backend: Any) -> None:
        self.change, self.backend = change, backend
        self.found: Message = {"scalars": [], "arithmetic": []}

    def note(self, kind: str, nodes: Any) -> None:
        for line in filter(None, map(line_of, nodes)):
            self.found[kind] += [line] * (line not in self.found[kind])

    def __call__(self, graph: GraphModule, inputs: list[Any], **_: Any) -> Any:
        for modifier in list(modifiers_in(graph)):
            self.note(
                "scalars", (user for each in modifier.learned_scalars().values() for user in each.users)
            )
            self.found.setdefault("call", line_of(modifier.attention))
            self.note("arithmetic", modifier.index_arithmetic())
            with modifier.attention.graph.inserting_before(modifier.attention):
                if self.change.get("index_scalars"):
                    modifier.index_scalars()
                modifier.tabulate(self.change["tabulate"])
            modifier.module.graph.eliminate_dead_code()
            modifier.module.recompile()
            modifier.attention.graph.owning_module.recompile()
        return self.backend(graph, inputs)
