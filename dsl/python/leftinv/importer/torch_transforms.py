"""Reads the transforms of torch.distributions, and those of zuko that have no conditioner."""

from leftinv.importer import layers
from leftinv.importer.classes import class_of, is_a
from leftinv.importer.layers import Layer
from leftinv.importer.reader import Foreign, Reader

DIAGONAL = "IdentityTransform", "AdditiveTransform", "MonotonicAffineTransform"
RANGES = {"SigmoidTransform": "between(0, 1)", "ExpTransform": "positive"}


def fixed_transform(reader: Reader, owner: Foreign, t: Foreign, back: bool = False) -> list[Layer]:
    """The flow applies t on its way to the latent, or if `back` its inverse."""
    to_latent = t.inv if back else t
    if is_a(t, "torch", "_InverseTransform"):
        return fixed_transform(reader, owner, t.inv, not back)
    if is_a(t, "torch", "IndependentTransform"):
        return fixed_transform(reader, owner, t.base_transform, back)
    if is_a(t, "zuko", "DependentTransform"):
        return fixed_transform(reader, owner, t.base, back)
    if is_a(t, "torch", "ComposeTransform") or is_a(t, "zuko", "ComposedTransform"):
        parts = t.parts if hasattr(t, "parts") else t.transforms
        ours = parts if back else reversed(parts)
        return [layer for part in ours for layer in fixed_transform(reader, owner, part, back)]
    if is_a(t, "torch", "AffineTransform") or is_a(t, "zuko", *DIAGONAL):
        return reader.diagonal(owner, to_latent)
    if is_a(t, "zuko", "PermutationTransform"):
        return reader.permutation(to_latent)
    if is_a(t, "zuko", "RotationTransform"):
        return [layers.orthogonal(reader.matrix(to_latent).weight.T)]
    if is_a(t, "zuko", "LULinearTransform"):
        return reader.linear(owner, to_latent)
    for name, domain in RANGES.items():
        if is_a(t, "torch", name):
            onto = [layers.onto(reader.features, domain)]
            return onto if back else layers.inverse(onto)
    raise reader.refusal(owner, "an affine map, a permutation, a logit or a logarithm", class_of(t))
