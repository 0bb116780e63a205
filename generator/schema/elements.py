"""Element types, as kernel names spell them."""

BITS = {
    "f64": 64,
    "f32": 32,
    "tf32": 32,
    "f16": 16,
    "bf16": 16,
    "e4m3": 8,
    "e5m2": 8,
    "s32": 32,
    "s8": 8,
    "u8": 8,
    "s4": 4,
    "u4": 4,
    "b1": 1,
    "cf32": 64,
    "cf64": 128,
}


def size_in_bytes(element: str, count: int = 1) -> int:
    return BITS[element] * count // 8


def stored_bytes(element: str) -> int:
    """Of the least that can be addressed: an element, or a byte of smaller ones."""
    return max(size_in_bytes(element), 1)
