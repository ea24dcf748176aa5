from functools import partial

import numpy as np
import pytest
import torch

from sgpc import kernels


def plain_chamfer(a, b, mask_a, mask_b, squared):
    values = []
    for one, other, keep, keep_other in zip(a, b, mask_a, mask_b, strict=True):
        pairs = (one[keep, None] - other[keep_other]).norm(dim=2) ** (1 + squared)
        values.append((pairs.amin(0).mean() + pairs.amin(1).mean()) / 2)
    return torch.stack(values)


def patches(count, dtype, device):
    torch.manual_seed(count)
    a, b = (torch.randn(3, n, 3, dtype=dtype, device=device, requires_grad=True) for n in (count, 77))
    return a, b, torch.rand(3, count, device=device) < 0.8, torch.rand(3, 77, device=device) < 0.5


@pytest.mark.parametrize("squared", [False, True])
@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
@pytest.mark.parametrize("count", [50, 3000])
def test_values_and_gradients_are_pytorchs(tensors, count, dtype, squared):
    a, b, mask_a, mask_b = patches(count, dtype, tensors.device)
    weights = torch.tensor([1.0, -2.0, 30.0], dtype=dtype, device=tensors.device)
    found = kernels.chamfer(a, b, squared=squared, mask_a=mask_a, mask_b=mask_b)
    expected = plain_chamfer(a, b, mask_a, mask_b, squared)
    torch.testing.assert_close(found, expected)
    torch.testing.assert_close(*(torch.autograd.grad(value @ weights, (a, b)) for value in (found, expected)))


@pytest.mark.parametrize("squared", [False, True])
def test_nearest_has_the_gradient_of_finite_differences(tensors, squared):
    a, b, *masks = patches(6, torch.float64, tensors.device)
    distances = partial(kernels.nearest, mask_a=masks[0], mask_b=masks[1], squared=squared)
    assert torch.autograd.gradcheck(distances, (a, b), nondet_tol=1e-12, fast_mode=True)


def test_a_cloud_may_be_its_own_target(tensors):
    a, _, mask, _ = patches(6, torch.float64, tensors.device)
    mask[:, 0], mask[:, 1] = True, False
    assert torch.autograd.gradcheck(lambda a: kernels.chamfer(a, a, mask_a=mask, mask_b=~mask), a, nondet_tol=1e-12)


@pytest.mark.parametrize("count", [50, 3000])
def test_padding_is_never_matched(searcher, count):
    a, b, mask_a, mask_b = (part.detach().numpy() for part in patches(count, torch.float32, "cpu"))
    a[~mask_a] = np.nan
    distances, indices = searcher.get(kernels.nearest(*map(searcher.put, (b, a, mask_b, mask_a))))
    pairs = np.linalg.norm(b[:, :, None] - a[:, None], axis=3)
    np.testing.assert_array_equal(indices, np.where(mask_b, np.nanargmin(pairs, 2), -1))
    np.testing.assert_allclose(distances, np.where(mask_b, np.nanmin(pairs, 2), 0), rtol=1e-6)


def test_a_single_pair(backend):
    a, b = backend.put(np.float32([[0, 0, 0], [0, 0, 4]])), backend.put(np.float32([[3, 0, 0]]))
    values = backend.get([kernels.chamfer(a, b), kernels.chamfer(a, b, squared=True)])
    assert [value.tolist() for value in values] == [3.5, 13] and values[0].dtype == np.float32


def test_equal_clouds_have_a_zero_gradient(tensors):
    a = torch.rand(40, 3, device=tensors.device, requires_grad=True)
    kernels.chamfer(a, a.detach().clone()).backward()
    assert not a.grad.any()


def test_patches_that_are_all_padding(backend):
    cloud = backend.put(np.ones((3, 5, 3)))
    mask_a, mask_b = (backend.put(np.repeat(used, 5).reshape(3, 5) > 0) for used in ([1, 0, 1], [1, 0, 0]))
    assert backend.get([kernels.chamfer(cloud, cloud, mask_a=mask_a, mask_b=mask_b)])[0].tolist() == [0, 0, np.inf]


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"b": np.ones((0, 3))}, ValueError, "b is empty"),
        ({"b": np.array([[0, 0, 0], [0, np.inf, 0]])}, ValueError, "b has points that are NaN or infinite"),
        ({"mask_a": np.ones(3, bool)}, ValueError, r"mask_a must have shape \(4,\)"),
        ({"mask_b": np.ones(2)}, TypeError, "mask_b must be .* bool"),
    ],
)
def test_bad_arguments_are_named(arguments, error, message):
    with pytest.raises(error, match=message):
        kernels.chamfer(**{"a": np.ones((4, 3)), "b": np.ones((2, 3))} | arguments)


def test_mixed_devices_are_refused(gpu):
    with pytest.raises(ValueError, match="a on cuda:0, b on cpu"):
        kernels.chamfer(torch.ones(4, 3, device="cuda"), np.ones((4, 3)))


@pytest.mark.parametrize("count", [300, 5000])
def test_a_cuda_graph_replays_on_new_points(gpu, count):
    """A capture fails on any wait or cudaMalloc, and records only what is launched on its own stream."""
    stream, graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()
    with torch.cuda.stream(stream):
        a, b, mask_a, mask_b = patches(count, torch.float32, "cuda")

        def step():
            value = kernels.chamfer(a, b, mask_a=mask_a, mask_b=mask_b)
            value = value + kernels.nearest(a, b, mask_a, mask_b)[0].mean(1)
            return value.detach(), *torch.autograd.grad(value.sum(), (a, b)), *kernels.knn(a, a, 16)

        step()
        with torch.cuda.graph(graph, stream=stream):
            replayed = step()
        a.detach().normal_()
        graph.replay()
        torch.testing.assert_close(replayed, step())


def test_padding_gets_no_gradient_whatever_comes_back(tensors):
    rng = np.random.default_rng(0)
    a, b = (tensors.put(rng.random((2, 5, 3))).requires_grad_() for _ in range(2))
    is_real = tensors.put(np.array([[True] * 5, [False] * 5]))
    kernels.chamfer(a, b, mask_a=is_real, mask_b=is_real).sqrt().sum().backward()  # Its slope at 0 is infinite.
    assert all(cloud.grad[0].abs().min() > 0 and not cloud.grad[1].any() for cloud in (a, b))
