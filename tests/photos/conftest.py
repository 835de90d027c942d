import numpy as np
import pytest
from PIL import Image

from pharynx.analyses.analyser import Analyser
from pharynx.analyses.declaration import Form
from pharynx.settings import Settings
from tests.photos.files import KIND


@pytest.fixture(scope="session")
def throats(data):
    """Real, and among those that the gate learnt from: they test its use, not its accuracy."""
    paths = (data / f"pharyngeal_images/throat/yoo_{n}.jpg" for n in ("001", "049", "121", "235"))
    return [np.asarray(Image.open(path).convert("RGB")) for path in paths]


@pytest.fixture(scope="session")
def analyse(tmp_path_factory):
    analyser = Analyser(Settings(data_dir=tmp_path_factory.mktemp("data")), [KIND])
    return lambda *files, **fields: analyser.analyse(KIND, files, Form(**fields))[0]
