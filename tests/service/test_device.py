import json

import onnxruntime
import pytest

from pharynx.errors import PharynxError
from pharynx.packs.pack import load_pack, shipped_folder
from tests.harness import BLANK, pharynx

pytestmark = pytest.mark.skipif(onnxruntime.get_device() != "CPU", reason="needs to have no GPU")


@pytest.mark.parametrize("command", [["serve", "--port", "0"], ["worker"]])
def test_asking_for_a_gpu_where_there_is_none_fails_at_start(tmp_path, command):
    run = pharynx(*command, data_dir=tmp_path, device="gpu", analysers=1)
    assert (run.returncode, "no GPU works here" in run.stderr) == (1, True)


def test_a_record_names_the_provider_that_was_chosen(tmp_path):
    (film := tmp_path / "film.png").write_bytes(BLANK)
    run = pharynx("analyze", "cephalogram", film, "--json", data_dir=tmp_path, device="auto")
    assert json.loads(run.stdout)["models"][0]["provider"] == "CPUExecutionProvider"


@pytest.mark.filterwarnings("ignore:Specified provider")
def test_a_cuda_that_is_offered_but_does_not_start_is_no_gpu(monkeypatch):
    offered = ["CUDAExecutionProvider", "CPUExecutionProvider"]
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: offered)
    folder = shipped_folder("population-rate")
    assert load_pack(folder, 1, "auto").ref.provider == "CPUExecutionProvider"
    with pytest.raises(PharynxError, match="no GPU works"):
        load_pack(folder, 1, "gpu")
