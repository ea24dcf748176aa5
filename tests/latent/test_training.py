from dataclasses import replace

import numpy as np
import pytest
from typer.testing import CliRunner

import sgpc
from sgpc.cli import application
from sgpc.metrics import errors
from sgpc.models.autoencoder.design import Design
from sgpc.simulator import SENSORS, simulate

torch = pytest.importorskip("torch")

from sgpc.models.autoencoder.network import Autoencoder  # noqa: E402
from sgpc.training.latent import loss, run  # noqa: E402
from sgpc.training.latent.data import PatchSupply  # noqa: E402

CPU = torch.device("cpu")
SCAN = simulate(2, sensor=replace(SENSORS["hdl32"], columns=300))
SCAN = SCAN.without(*SCAN.attributes)[SCAN.valid]
SMALL = Design(cap=128, points=32, tokens=4, width=16, blocks=1, slots=64, trunk=32, coarse_width=16)
PRESET = replace(run.PRESETS["street"], designs=(SMALL,) * 4)


@pytest.fixture(autouse=True)
def one_thread():
    """Beside another job, several threads make such small steps ten times slower."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(before)


def chamfer_with(model):
    return errors(SCAN, sgpc.decode(sgpc.encode(SCAN, method=sgpc.Latent(model=model)), models=[model])).chamfer


def test_training_lowers_the_error(tmp_path):
    for name, steps in (("short", 1), ("long", 150)):
        run.train([lambda: SCAN], tmp_path / name, PRESET, CPU, 32, steps)
    assert chamfer_with(tmp_path / "long") < 0.9 * chamfer_with(tmp_path / "short")


def test_a_stopped_run_goes_on_from_its_last_stage(tmp_path, monkeypatch):
    original, calls = loss.Loss.__call__, []

    def counted(self, *arguments):
        calls.append(None)
        if len(calls) == 11:
            raise KeyboardInterrupt
        return original(self, *arguments)

    monkeypatch.setattr(loss.Loss, "__call__", counted)
    arguments = ([lambda: SCAN], tmp_path / "weights", replace(PRESET, shared=0.5), CPU, 4, 20)
    with pytest.raises(KeyboardInterrupt):
        run.train(*arguments)
    run.train(*arguments)
    assert len(calls) == 11 + 4 + 5 + 1 + 2
    assert [path.name for path in tmp_path.iterdir()] == ["weights"]


@pytest.mark.parametrize("term", ["fine", "coarse", "density", "mask", "coarse mask", "rate"])
def test_every_term_trains_the_encoder(term):
    vocabulary = run.find_vocabulary([lambda: SCAN])
    batch = next(PatchSupply([lambda: SCAN], vocabulary, np.full(4, SMALL.cap), 1, CPU, 0).batches(32, SMALL))
    network = Autoencoder(SMALL, len(vocabulary))
    loss.Loss(network).terms(batch)[term].sum().backward()
    for name, parameter in network.encoder.named_parameters():
        assert parameter.grad.isfinite().all() and (parameter.grad.any() or name.endswith("bias")), name


@pytest.mark.parametrize("options", [["--preset", "paper"], ["--no-film", "--no-position"]])
def test_the_command_writes_weights_that_the_codec_takes(tmp_path, options):
    (tmp_path / "scans").mkdir()
    sgpc.write(tmp_path / "scans/one.sgpc", SCAN)
    model = tmp_path / "own.safetensors"
    arguments = ["train", "latent", str(tmp_path / "scans"), str(model), "--steps", "1", "--batch", "2", *options]
    assert CliRunner().invoke(application(arguments), arguments, catch_exceptions=False).exit_code == 0
    data = sgpc.encode(SCAN[::20], method=sgpc.Latent(model=model))
    assert len(sgpc.decode(data, models=[model])) == sgpc.inspect(data).point_count
    with pytest.raises(sgpc.Error, match="needs the latent model"):
        sgpc.decode(data)
