"""The GPU architectures that a build can target."""

from dataclasses import dataclass

KIB = 1024
PTX_SUFFIX = "+ptx"


@dataclass(frozen=True)
class Target:
    number: int  # Compute capability: 90 is 9.0.
    shared_bytes: int  # The most shared memory that one block may have.
    ptx: bool = False  # Whether PTX is embedded too, for later architectures.

    @property
    def code(self) -> str:
        """The name that nvcc knows it by, without `sm_`. Only 90a has wgmma."""
        return "90a" if self.number == 90 else str(self.number)

    def __str__(self) -> str:
        return f"sm_{self.code}{PTX_SUFFIX * self.ptx}"


TARGETS = {
    number: Target(number, kib * KIB)
    for kib, numbers in (
        (48, (50, 52, 53, 60, 61, 62)),
        (64, (75,)),
        (96, (70, 72)),
        (99, (86, 88, 89, 120, 121)),
        (163, (80, 87)),
        (227, (90, 100, 101, 103, 110)),
    )
    for number in numbers
}
