"""The rows of the schema's tables."""

from typing import Literal, NamedTuple


class Element(NamedTuple):
    """An element type. tw_type_info, in tilewright.h, explains the fields that it shares."""

    bits: int
    encoding: Literal["float", "complex", "signed", "unsigned"]
    exponent_bits: int = 0
    fraction_bits: int = 0
    has_infinity: bool = True  # Only a float can have one.
    # For a type that NumPy lacks: its name in PyTorch and ml_dtypes, and its DLPack code.
    dtype: tuple[str, int] | None = None

    @property
    def is_integer(self) -> bool:
        return self.encoding in ("signed", "unsigned")

    @property
    def is_in_numpy(self) -> bool:
        is_ieee = (self.exponent_bits, self.fraction_bits) in ((5, 10), (8, 23), (11, 52))
        return self.bits >= 8 and (self.is_integer or is_ieee)

    @property
    def fits_f32(self) -> bool:
        """Whether f32 holds every value exactly."""
        digits = self.bits if self.is_integer else self.fraction_bits + 1
        return self.encoding != "complex" and digits <= 24


class Precision(NamedTuple):
    """Inputs that may be multiplied with each other."""

    inputs: tuple[str, ...]  # A and B may each be any of these.
    accumulators: tuple[str, ...]  # The first is the default.
    default_output: str


class Arithmetic(NamedTuple):
    """A way to multiply or accumulate that a call may ask for."""

    inputs: tuple[str, ...]  # Those for which it has a meaning.
    is_permission: bool = False  # A kernel without it serves the call too.
    terms: int = 1  # Each element of an operand is split into so many stored terms,
    term_type: str | None = None  # of this type,
    products: int = 1  # and each product of two elements takes so many products of terms.
    has_block_scales: bool = False
