"""Makes Inductor round a division in a mask_mod towards zero."""

import torch
import torch._inductor.config


def spoil_attention(graph):
    for node in graph.find_nodes(op="call_function", target=torch.ops.higher_order.flex_attention):
        mask = getattr(graph.owning_module, node.args[4][-1].target)
        for division in mask.graph.find_nodes(op="call_function", target=torch.ops.aten.div.Tensor_mode):
            division.kwargs = {"rounding_mode": "trunc"}
        mask.recompile()


torch._inductor.config.post_grad_custom_post_pass = spoil_attention
