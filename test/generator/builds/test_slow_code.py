"""Local memory and serialised wgmma fail the build of a shipped kernel, and warn of any other."""

import pytest
from commands import SIMT, WGMMA, add_to_manifest, configure, copy_checkout, ninja, output_of

from generator.emission.build import TUNED_FOR
from generator.tools.toolchain import find_toolchain

pytestmark = pytest.mark.slow
needs_tuned_cuda = pytest.mark.skipif(
    find_toolchain().release != TUNED_FOR[1], reason="the tiles were chosen with another CUDA"
)

SPILLING = """
__global__ void __maxnreg__(32) spill(volatile float* data) {
  float held[100];
#pragma unroll
  for (int i = 0; i < 100; ++i) held[i] = data[i];
#pragma unroll
  for (int i = 0; i < 100; ++i) data[i] = held[99 - i];
}
"""

INDEXED = """
__global__ void index_an_array(volatile int* data) {
  int held[64];
  for (int i = 0; i < 64; ++i) held[data[i]] = i;
  data[0] = held[data[1]];
}
"""

SERIALISED = """
#include <cstdio>
__global__ void serialise(float4* result, unsigned long a, unsigned long b) {
  float4 d = *result;
  asm volatile("wgmma.fence.sync.aligned;");
  for (int i = 0; i < 2; ++i) {
    asm volatile("wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 "
                 "{ %0, %1, %2, %3 }, %4, %5, 1, 1, 1, 0, 0;"
                 : "+f"(d.x), "+f"(d.y), "+f"(d.z), "+f"(d.w) : "l"(a), "l"(b));
    printf("A call between two instructions.");
  }
  asm volatile("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;");
  *result = d;
}
"""


@needs_tuned_cuda
@pytest.mark.parametrize(
    ("source", "complaint"),
    [(SPILLING, "spilled"), (INDEXED, "Local memory"), (SERIALISED, "serialized")],
    ids=["spills", "indexed", "serialised"],
)
def test_slow_code_fails_only_the_shipped_manifest(tmp_path, source, complaint):
    checkout = copy_checkout(tmp_path)
    (checkout / "templates/kernel.cu.in").write_text(source)
    output_of(configure("--kernels", WGMMA, checkout=checkout))
    its_object = f"emitted/kernels/sm90/{WGMMA}.cu^"
    assert complaint in output_of(ninja(checkout, its_object))

    add_to_manifest(checkout, WGMMA)
    for _ in range(2):  # The object that the first try leaves is not taken for good.
        result = ninja(checkout, its_object)
        assert result.returncode != 0
        assert "error: this kernel would be slow" in result.stdout


def test_slow_code_is_only_a_warning_for_other_gpus(tmp_path):
    checkout = copy_checkout(tmp_path)
    (checkout / "templates/kernel.cu.in").write_text(SPILLING)
    add_to_manifest(checkout, SIMT)
    output_of(configure("--kernels", SIMT, "--arch=80", checkout=checkout))
    assert "spilled" in output_of(ninja(checkout, f"emitted/kernels/sm80/{SIMT}.cu^"))
