"""New memory holds floats near 3, the same in every run."""

import ctypes

M_PERTURB = -6
ctypes.CDLL(None).mallopt(M_PERTURB, 0xBF)
