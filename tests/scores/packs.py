"""Score packs with known answers, written without torch."""

import hashlib

import numpy as np
import onnx

from pharynx.packs.card import Card

WEIGHTS = {"hnr_db": -0.1, "jitter_local": 50}
OFFSET = 2


def _network(path, graph, weights):
    model = onnx.parser.parse_model(f'<ir_version: 9, opset_import: ["" : 19]> {graph}')
    for key, value in weights.items():
        model.graph.initializer.append(onnx.numpy_helper.from_array(np.float32(value), key))
    path.write_bytes(content := model.SerializeToString())

    def shapes(tensors):
        return {t.name: [axis.dim_value for axis in t.type.tensor_type.shape.dim] for t in tensors}

    network = {"inputs": shapes(model.graph.input), "outputs": shapes(model.graph.output)}
    return {path.name: network | {"sha256": hashlib.sha256(content).hexdigest()}}


def _pack(folder, graph, weights, name, config, changes, encoder=None):
    folder.mkdir()
    files = _network(folder / "model.onnx", graph, weights)
    if encoder:
        files |= _network(folder / "encoder.onnx", encoder, {})
    fields = {
        "name": name,
        "version": folder.name,
        "evidence": "clinical",
        **dict.fromkeys(("intended_use", "population", "command"), "Tests"),
        **dict.fromkeys(("limitations", "training_data"), ()),
        **{"metrics": {}, "baseline": {}, "thresholds": {"youden": 0.4}},
        "gain": {"value": 0.1, "interval": (0.02, 0.18), "n": 100},
        "preprocessing": {"feature_set": 1, "ages": [40, 90], **config} | changes.pop("config", {}),
        "files": files,
    }
    (folder / "card.json").write_text(Card(**fields | changes).model_dump_json())
    return folder


def aspiration_pack(folder, offset=OFFSET, **changes):
    graph = """g (float[1,4] input) => (float[1] risk, float[1,2] contributions, float[1] offset) {
        contributions = MatMul(input, weights)
        offset = Identity(bias)
        total = MatMul(contributions, ones)
        odds = Add(total, bias)
        risk = Sigmoid(odds)
    }"""
    weights = {"weights": np.eye(4, 2) * list(WEIGHTS.values()), "bias": [offset], "ones": [1, 1]}
    config = {
        "features": list(WEIGHTS),
        "classes": ["low_risk", "high_risk"],
        "conditions": {"vowel": ["i"], "coding": ["lossless"]},
    }
    return _pack(
        folder, graph, weights, "phonation", config, {"outcome": "aspiration_risk"} | changes
    )


def dysphagia_pack(folder, **changes):
    """It calls a swallow dysphagic when its mean frequency is under 1000 Hz."""
    graph = """g (float[1,1] input) => (float[1,2] probabilities) {
        odds = Gemm(input, weights, bias)
        probabilities = Softmax(odds)
    }"""
    weights = {"weights": [[0.01, 0]], "bias": [0, 10]}
    config = {
        "features": ["spectrum_mean_hz"],
        "classes": ["normal", "dysphagic"],
        "conditions": {},
    }
    return _pack(
        folder, graph, weights, "swallow-sound", config, {"outcome": "dysphagia"} | changes
    )


def hypertension_pack(folder, **changes):
    """Its log-odds are four times the throats' mean red less green, plus age and sex."""
    encoder = """g (float[1,3,384,384] input) => (float[1,3,12,12] maps) {
        maps = AveragePool<kernel_shape=[32,32], strides=[32,32]>(input)
    }"""
    graph = """g (float[1,5] input) => (float[1] risk, float[1] photos_risk, float[1,3] gradient) {
        odds = MatMul(input, weights)
        risk = Sigmoid(odds)
        photos_odds = MatMul(input, colours)
        photos_risk = Sigmoid(photos_odds)
        gradient = Identity(slopes)
    }"""
    weights = {
        "weights": [4, -4, 0, -0.02, 0.5],
        "colours": [4, -4, 0, 0, 0],
        "slopes": [[4, -4, 0]],
    }
    config = {
        "features": ["photos"],
        "classes": ["absent", "present"],
        "conditions": {"source": ["photo"]},
    }
    changes = {"outcome": "hypertension"} | changes
    return _pack(folder, graph, weights, "pharyngeal-images", config, changes, encoder)


UNPROVEN = {"value": 0.05, "interval": (-0.01, 0.11), "n": 100}
