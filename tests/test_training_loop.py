import itertools

import pytest

import sgpc

torch = pytest.importorskip("torch")

from sgpc.training.loop import Schedule, fit, training_device  # noqa: E402

GPU = pytest.param("cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU"))


def fit_line(model, steps, checkpoint=None):
    batches = ([torch.randn(64, 1)] for _ in itertools.count())

    def loss(done, x):
        return (model(x) - (3 * x - 1)).square().mean()

    fit(model, loss, batches, Schedule(steps=steps, learning_rate=0.1), checkpoint, fixed_shapes=True)


@pytest.mark.parametrize("device", ["cpu", GPU])
def test_a_run_goes_on_from_its_checkpoint(device, tmp_path):
    torch.manual_seed(0)
    first, second, third = (torch.nn.Linear(1, 1).to(device) for _ in range(3))
    fit_line(first, 10, tmp_path / "run")
    fit_line(second, 10, tmp_path / "run")
    assert second.weight.item() == first.weight.item() != pytest.approx(3, abs=0.1)
    fit_line(third, 300, tmp_path / "run")
    assert (third.weight.item(), third.bias.item()) == pytest.approx((3, -1), abs=0.01)


def test_another_networks_checkpoint_is_refused(tmp_path):
    fit_line(torch.nn.Linear(1, 1), 2, tmp_path / "run")
    with pytest.raises(sgpc.ModelError, match="not a checkpoint of this training run"):
        fit_line(torch.nn.Linear(1, 2), 2, tmp_path / "run")


@pytest.mark.parametrize("name", ["gpu", "cuda:99"])
def test_a_device_that_does_not_exist_is_named(name):
    with pytest.raises(ValueError, match=name):
        training_device(name)
