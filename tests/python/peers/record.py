"""Writes tests/keys/imported: what from_torch makes of a few flows, for the tests without PyTorch.

Some are the flows of the answer keys, converted from their state_dicts as a user would.
Usage: PYTHONPATH=dsl/python python tests/python/peers/record.py
"""

from pathlib import Path

import numpy as np
import zuko
from nflows.flows import SimpleRealNVP
from safetensors.torch import load_model
from torch_flows import CASES, GIVEN, SOFT, freia

import leftinv

KEYS = Path(__file__).resolve().parents[2] / "keys"
HIDDEN = {"hidden_features": (16, 24)}
SPLINE = {"univariate": zuko.transforms.MonotonicRQSTransform, "shapes": [(8,), (8,), (7,)]}
OF_KEYS = {
    "pytorch/zuko_realnvp_f6": zuko.flows.RealNVP(6, 0, 4, **HIDDEN),
    "pytorch/zuko_realnvp_f5_c3": zuko.flows.RealNVP(5, 3, **HIDDEN),
    "pytorch/zuko_maf_f4": zuko.flows.MAF(4, **HIDDEN),
    "pytorch/zuko_nsf_f4_c2": zuko.flows.NSF(4, 2, **HIDDEN),
    "pytorch/zuko_spline_coupling_f5_c2": zuko.flows.NICE(5, 2, 3, True, **HIDDEN, **SPLINE),
    "pytorch/nflows_realnvp_f5": SimpleRealNVP(5, 16, 4, 2),
    "pytorch_extra/freia_hard": freia(5, 2, [GIVEN, {}, GIVEN]).build(),
    "pytorch_extra/freia_soft": freia(4, 0, [SOFT, SOFT]).build(),
    "pytorch_extra/nflows_additive": SimpleRealNVP(3, 8, 2, 1, use_volume_preserving=True),
    "pytorch_extra/zuko_drawn_orders": zuko.flows.MAF(5, 1, 2, passes=3, hidden_features=(7,)),
}
OF_CASES = (
    "sbi_nsf_embedded",
    "sbi_maf_summary",
    "zuko_ncsf",
    "nflows_logit",
    "glasflow_realnvp",
    "normflows_masked",
    "normflows_splines",
)

if __name__ == "__main__":
    (KEYS / "imported").mkdir(exist_ok=True)
    for key, flow in OF_KEYS.items():
        folder = KEYS / key
        load_model(flow, folder / "model.safetensors")
        c = np.load(folder / "context.npy") if (folder / "context.npy").exists() else None
        model = leftinv.from_torch(flow, np.load(folder / "x.npy"), context=c)
        model.save(KEYS / "imported" / f"{folder.name}.safetensors")
        print(folder.name, model.cpp_type)
    for name in OF_CASES:
        model = leftinv.from_torch(*CASES[name].make())
        model.save(KEYS / "imported" / f"{name}.safetensors")
        print(name, model.cpp_type)
