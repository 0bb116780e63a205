"""CuPy's arrays, streams and memory pool."""

import numpy
import pytest
from arrays import whole

import tilewright

cupy = pytest.importorskip("cupy")
pytestmark = pytest.mark.usefixtures("gpu")


def small(*shape, dtype="float32"):
    return cupy.asarray(whole(*shape, device="cpu").numpy().astype(dtype))


def assert_equal(result, expected):
    assert isinstance(result, cupy.ndarray)
    numpy.testing.assert_array_equal(result.get(), expected, strict=True)


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64", "complex64"])
@pytest.mark.parametrize(
    "view",
    [
        lambda x: x,
        lambda x: x.mT,
        lambda x: x[1, 1:, :],
        lambda x: x[::-1],
        lambda x: x[:, ::-1, :],
        lambda x: x[0, 0, ::-1],
        lambda x: x[:, :0],
    ],
)
def test_views_give_numpy_s_result(dtype, view):
    a, b = view(small(3, 20, 20, dtype=dtype)), small(20, 9, dtype=dtype)
    assert_equal(tilewright.matmul(a, b), a.get() @ b.get())


def test_a_result_that_runs_backwards_is_refused():
    with pytest.raises(ValueError, match="out has the strides"):
        tilewright.matmul(small(4, 4), small(4, 4), out=small(4, 4)[::-1])


def test_integers_give_s32_and_take_an_epilogue():
    a, b, scale = small(10, 32, dtype="int8"), small(12, 32, dtype="int8").T, small(12)
    sums = a.get().astype("int32") @ b.get()
    assert_equal(tilewright.matmul(a, b), sums)
    result = tilewright.matmul(a, b, b_scale=scale, activation="relu", out_dtype=cupy.float16)
    assert_equal(result, numpy.maximum(sums * scale.get(), 0).astype("float16"))


def test_scratch_memory_comes_from_cupy_s_allocator():
    a, b, out, sizes = small(8, 50_000), small(50_000, 8), small(8, 8), []
    pool = cupy.get_default_memory_pool()
    with cupy.cuda.using_allocator(lambda size: sizes.append(size) or pool.malloc(size)):
        tilewright.matmul(a, b, out=out)
    assert len(sizes) == 1
    assert_equal(out, a.get() @ b.get())


def test_the_work_goes_on_the_current_stream():
    a, b, out = small(16, 16), small(16, 16), cupy.zeros((16, 16), "float32")
    tilewright.matmul(a, b)
    with cupy.cuda.Stream(non_blocking=True) as stream:
        stream.begin_capture()
        tilewright.matmul(a, b, out=out)
        graph = stream.end_capture()
    assert not out.any()
    graph.launch(stream)
    stream.synchronize()
    assert_equal(out, a.get() @ b.get())


def test_frameworks_do_not_mix():
    with pytest.raises(TypeError, match=r"b must be a cupy\.ndarray, not torch\.Tensor"):
        tilewright.matmul(small(4, 4), whole(4, 4))
