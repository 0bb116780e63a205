"""CuPy's arrays, streams and memory pool."""

import time
import weakref

import numpy
import pytest
from arrays import whole
from conftest import nearly_full_gpu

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
        lambda x: x.swapaxes(1, 2),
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


def captured(stream, work):
    """The graph of `work`, and what that returned. It runs once before, to load its kernels."""
    work()
    stream.begin_capture()
    try:
        result = work()
    finally:
        graph = stream.end_capture()
    return graph, result


@pytest.mark.parametrize(
    "view",
    [lambda a: a[:, :50_000], lambda a: a[:, ::2], lambda a: a[::-1, ::2]],
    ids=["in place", "copied", "reversed"],
)
def test_a_replay_overwrites_no_later_array(view):
    pool, stream = cupy.cuda.MemoryPool(), cupy.cuda.Stream(non_blocking=True)
    with stream, cupy.cuda.using_allocator(pool.malloc):
        a, b = view(small(8, 100_000)), small(50_000, 8)
        expected = a.get() @ b.get()
        graph, result = captured(stream, lambda: tilewright.matmul(a, b))
        a = b = None
        # These take up every byte that the pool believes to be free.
        later = [pool.malloc(512) for _ in range(pool.free_bytes() // 512)]
        assert pool.free_bytes() == 0
        later = [cupy.ndarray(128, "float32", memory) for memory in later]
        for array in later:
            array.fill(7)
        for _ in range(2):
            result.fill(0)
            graph.launch(stream)
            assert_equal(result, expected)
        assert all((array.get() == 7).all() for array in later)


def test_the_arrays_of_a_graph_go_when_it_does():
    with cupy.cuda.Stream(non_blocking=True) as stream:
        a, b = small(8, 16), small(16, 8)
        graph, result = captured(stream, lambda: tilewright.matmul(a, b))
        result = weakref.ref(result)
        tilewright.matmul(a, b)
        assert result() is not None
        del graph
        deadline = time.monotonic() + 10
        while result() is not None and time.monotonic() < deadline:
            tilewright.matmul(a, b)
            stream.synchronize()
        assert result() is None


def test_a_graph_of_cuda_s_own_allocator_can_be_replayed():
    with cupy.cuda.Stream(non_blocking=True) as stream:
        a, b, out = small(8, 32)[:, ::2], small(16, 8), small(8, 8)
        with cupy.cuda.using_allocator(cupy.cuda.malloc_async):
            graph, _ = captured(stream, lambda: tilewright.matmul(a, b, out=out))
        for _ in range(2):
            out.fill(0)
            graph.launch(stream)
            assert_equal(out, a.get() @ b.get())


def without_a_pool(size):
    return cupy.cuda.MemoryPointer(cupy.cuda.Memory(size), 0)


@pytest.mark.parametrize("pooled", [True, False])
def test_a_product_runs_on_a_nearly_full_gpu(pooled):
    a, b = cupy.ones((4096, 4095), "float16"), cupy.ones((4096, 4095), "float16").T
    a[:, 1000:] = 0
    out = tilewright.matmul(a, b)
    out.fill(0)
    allocator = cupy.cuda.MemoryPool().malloc if pooled else without_a_pool
    with nearly_full_gpu(), cupy.cuda.using_allocator(allocator):
        tilewright.matmul(a, b, out=out)
    assert (out == 1000).all()


def test_rows_in_no_group_are_zeros():
    x, weights = small(64, 32), small(2, 24, 32).swapaxes(1, 2)
    ends, expected = cupy.array([16, 48], "int32"), numpy.zeros((64, 24), "float32")
    expected[:16], expected[16:48] = (
        x[:16].get() @ weights[0].get(),
        x[16:48].get() @ weights[1].get(),
    )
    with cupy.cuda.using_allocator(cupy.cuda.MemoryPool().malloc):
        used = cupy.full((64, 24), 7, "float32").data.ptr
        result = tilewright.matmul(x, weights, group_ends=ends)
    assert result.data.ptr == used
    assert_equal(result, expected)


@pytest.mark.parametrize("name", ["bfloat16", "float8_e4m3fn", "float8_e5m2"])
@pytest.mark.parametrize("view", [lambda x: x[:, :32], lambda x: x[:, ::2], lambda x: x[::-1, 32:]])
def test_the_types_of_ml_dtypes(name, view):
    ml_dtypes = pytest.importorskip("ml_dtypes")
    dtype = numpy.dtype(getattr(ml_dtypes, name))
    on_host = [whole(*shape, device="cpu").numpy() for shape in ((10, 64), (12, 32))]
    a, b = (cupy.asarray(x.astype(dtype).view(f"u{dtype.itemsize}")).view(dtype) for x in on_host)
    result = tilewright.matmul(view(a), b.T)
    assert result.dtype == ml_dtypes.bfloat16
    expected = (view(on_host[0]) @ on_host[1].T).astype(ml_dtypes.bfloat16)
    assert_equal(result.view("u2"), expected.view("u2"))


def test_frameworks_do_not_mix():
    with pytest.raises(TypeError, match=r"b must be a cupy\.ndarray, not torch\.Tensor"):
        tilewright.matmul(small(4, 4), whole(4, 4))
