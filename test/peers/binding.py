"""As much of tilewright.h as the comparisons need."""

import ctypes
from ctypes import c_double, c_float, c_int32, c_int64, c_size_t, c_void_p

import torch

BF16, ROW_MAJOR, TRANSPOSED, OPERAND_B, SILU = 5, 1, 1, 2, 4


def struct(*groups):
    fields = [(name, kind) for names, kind in groups for name in names.split()]
    return type("Struct", (ctypes.Structure,), {"_fields_": fields})


Matrix = struct(("data", c_void_p), ("type", c_int32), ("ld batch_stride", c_int64))
Scalar = struct(("source", c_int32), ("real imag", c_double), ("device", c_void_p))
Values = struct(("data", c_void_p), ("type span", c_int32), ("batch_stride ld k_stride", c_int64))
Gate = struct(("weights", c_int32), ("data scale bias", c_void_p))
Groups = struct(("weights count", c_int32), ("ends", c_void_p))
Arguments = struct(
    ("size", c_size_t),
    ("m n k", c_int64),
    ("order op_a op_b accumulator", c_int32),
    ("a b c d", Matrix),
    ("alpha beta", Scalar),
    ("batch_count", c_int64),
    ("batching scratch", c_int32),
    ("workspace", c_void_p),
    ("workspace_bytes", c_size_t),
    ("sm_limit", c_int64),
    ("stream", c_void_p),
    ("constant determinism arithmetic activation", c_int32),
    ("clamp_low clamp_high", c_float),
    ("a_scale b_scale bias d_scale", Values),
    ("amax", c_void_p),
    ("gate", Gate),
    ("groups", Groups),
    ("epilogue inputs", c_void_p),
    ("input_count", c_size_t),
)


class Library:
    def __init__(self, path):
        self.functions = ctypes.CDLL(path)
        self.functions.tw_last_error.restype = ctypes.c_char_p

    def linear(self, x, weights, y, gate=None, activation=0, ends=None):
        """y = x * transpose(weights), for packed tensors of bf16, on the current stream."""
        arguments = Arguments(
            size=ctypes.sizeof(Arguments),
            m=y.shape[0],
            n=y.shape[1],
            k=x.shape[1],
            order=ROW_MAJOR,
            op_b=TRANSPOSED,
            a=Matrix(x.data_ptr(), BF16),
            b=Matrix(weights.data_ptr()),
            d=Matrix(y.data_ptr()),
            stream=torch.cuda.current_stream().cuda_stream,
            activation=activation,
        )
        if gate is not None:
            arguments.gate = Gate(OPERAND_B, gate.data_ptr())
        if ends is not None:
            arguments.b.batch_stride = weights.stride(0)
            arguments.groups = Groups(OPERAND_B, len(ends), ends.data_ptr())
        if self.functions.tw_gemm(ctypes.byref(arguments)) != 0:
            raise RuntimeError(self.functions.tw_last_error().decode())
