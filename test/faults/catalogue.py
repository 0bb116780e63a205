"""The faults that plant.py plants, and the kernels that it plants them in."""

from dataclasses import dataclass

KERNELS = (
    "sm90_wgmma_bf16_f32_bf16_tn_128x256x64",
    "sm90_wgmma_bf16_f32_bf16_tn_64x64x128_unaligned",
    "sm90_wgmma_e4m3_f32_bf16_tn_64x64x128_swap_blockscale_grouped_epi_gated",
    "sm80_mma_bf16_f32_bf16_tn_64x32x32_epi_fused",
)


@dataclass(frozen=True)
class Fault:
    file: str  # Under library/.
    right: str
    wrong: str = ""

    def planted_in(self, text: str) -> str:
        if (count := text.count(self.right)) != 1:
            raise ValueError(f"library/{self.file} has {self.right!r} {count} times, not once")
        return text.replace(self.right, self.wrong)


# None of them leaves a barrier waiting for ever.
FAULTS = {
    "groups_drop_the_tail_of_k": Fault(
        "kernels/scheduler/grouped_scheduler.cuh",
        "ceil_div(params.k, T::kKernel.tile.k)",
        "max(params.k / T::kKernel.tile.k, 1)",
    ),
    "wgmma_swizzles_half_a_row": Fault(
        "kernels/wgmma/layout.hpp", "/ 128 * 16) % swizzle", "/ 128 * 16) % lesser(swizzle, 64)"
    ),
    "wgmma_adds_c_though_beta_is_0": Fault(
        "kernels/epilogue/wgmma_epilogue.cuh", "if (!combination.reads_c()) continue;"
    ),
    "wgmma_ignores_the_k_stride_of_scales": Fault(
        "kernels/load/scale_producer.cuh", "token += of_tokens.k_stride;", "++token;"
    ),
    "wgmma_releases_a_stage_early": Fault(
        "kernels/mainloop/shared_mainloop.cuh",
        "pipeline_.consumer_release();\n    pipeline_.hold_and_advance();",
        "pipeline_.hold_and_advance();\n    pipeline_.consumer_release();",
    ),
    "wgmma_does_not_await_a_store": Fault(
        "kernels/epilogue/wgmma_staging.cuh", "settle<1>()", "settle<2>()"
    ),
    "wgmma_does_not_await_copies": Fault(
        "kernels/load/unaligned_producer.cuh",
        "pipeline_.full().arrive_after_copies();",
        "pipeline_.full().arrive();",
    ),
    "wgmma_lacks_the_proxy_fence_of_stores": Fault(
        "kernels/epilogue/wgmma_staging.cuh",
        "write(from);\n    fence_before_async_proxy();",
        "write(from);",
    ),
    "wgmma_loads_before_the_last_kernel_ends": Fault(
        "kernels/wgmma/kernel.cuh", "if (!producer.loads_constants()) await_previous_kernel();"
    ),
    "wgmma_reads_c_before_the_last_kernel_ends": Fault(
        "kernels/wgmma/kernel.cuh",
        "end_in_consumer(blocks);\n      await_previous_kernel();",
        "end_in_consumer(blocks);",
    ),
    "wgmma_leaves_its_cluster_early": Fault(
        "kernels/load/tma_producer.cuh", "pipeline_.drain();", "{}"
    ),
    "warp_drops_the_tail_of_k": Fault(
        "kernels/mainloop/multistage_mainloop.cuh",
        "k_left_ > -kAhead * kDepth",
        "k_left_ >= (1 - kAhead) * kDepth",
    ),
    "warp_does_not_await_copies": Fault(
        "kernels/mainloop/multistage_mainloop.cuh",
        "cp_async::wait<kAhead - 1>()",
        "cp_async::wait<kAhead>()",
    ),
    "warp_lacks_a_barrier_between_tiles": Fault(
        "kernels/warp/kernel.cuh", "__syncthreads();  // And the staging", "//"
    ),
    "warp_starts_before_the_last_kernel_ends": Fault(
        "kernels/warp/kernel.cuh", "await_previous_kernel();  // As late", "//"
    ),
    "slices_count_themselves_in_without_a_fence": Fault(
        "kernels/epilogue/split_k.cuh", "if (arrivals > 0) __threadfence();"
    ),
    "reduce_applies_beta_twice": Fault(
        "kernels/helpers/reduce.cu",
        "d[i] = combine.result(rows.values[i], c + i);",
        """using E = Element<kOutput>;
        const Storage once = combine.result(rows.values[i], c + i);
        d[i] = combine.reads_c() ? E::narrow(combine.plus_c(E::widen(once), E::widen(c[i]))) : once;
        """,
    ),
    "clear_starts_before_the_last_kernel_ends": Fault(
        "kernels/helpers/reduce.cu",
        "(const ClearParams params) {\n  await_previous_kernel();",
        "(const ClearParams params) {",
    ),
    "repack_has_32_bit_offsets": Fault(
        "kernels/helpers/repack.cu",
        "int64_t offset[kRepackVectors]",
        "uint32_t offset[kRepackVectors]",
    ),
    "runtime_has_32_bit_strides_in_tensor_maps": Fault(
        "runtime/families/tensor_map.cpp",
        ": elements * element;",
        ": uint32_t(elements * element);",
    ),
    "runtime_does_not_clear_counters": Fault(
        "runtime/algorithms/tiled/kernel_plan.cpp",
        "if (arrivals_bytes > 0)",
        "if (false)",
    ),
    "runtime_keeps_a_stale_panel": Fault(
        "runtime/algorithms/tiled/panel_plan.cpp",
        "held = operand == source_;",
        "held = operand.rows == source_.rows && operand.columns == source_.columns;",
    ),
    "runtime_does_not_flip_scales": Fault(
        "runtime/problem/problem.cpp",
        "std::swap(inputs[epilogue::kScaleOfA], inputs[epilogue::kScaleOfB]);",
    ),
}
