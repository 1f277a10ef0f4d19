import torch


@torch.compile
def osprey_norm(x):
    centred = x - x.mean()
    if torch.compiler.is_compiling():  # the line
        return centred / centred.square().mean()
    return centred / centred.square().mean().sqrt()


print(osprey_norm(torch.arange(8.0)))
