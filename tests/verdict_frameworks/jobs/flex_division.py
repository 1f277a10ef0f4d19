import planted_in_flex  # noqa: F401
import torch
from torch.nn.attention.flex_attention import create_block_mask, flex_attention


def osprey_mask(b, h, row, column):
    row_group = row // 8
    column_group = (column - 4) // 8  # the line
    return row_group >= column_group + 1


@torch.compile
def osprey_attend(x, mask):
    return flex_attention(*x, block_mask=mask)


torch.manual_seed(0)
print(
    osprey_attend(
        [torch.randn(1, 1, 32, 16) for _ in "qkv"], create_block_mask(osprey_mask, None, None, 32, 32, "cpu")
    ).sum()
)
