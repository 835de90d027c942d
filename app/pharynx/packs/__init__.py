"""Model packs: a folder of ONNX files and the card that describes them."""
