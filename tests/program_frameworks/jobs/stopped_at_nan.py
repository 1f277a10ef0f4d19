"""Inductor is made to give a NaN, and the user presses Ctrl-C."""

import os
import signal

import torch
import torch._inductor.config

torch._inductor.config.cpp.inject_relu_bug_TESTING_ONLY = "accuracy"


@torch.compile
def osprey_step(x):
    return (0.5 - x.relu()).sqrt()


print(osprey_step(torch.zeros(8)))
os.kill(os.getppid(), signal.SIGINT)
signal.raise_signal(signal.SIGINT)
