"""Checks MODEL/cnn.onnx with onnx.checker, and ONNX Runtime's features against CASES.json."""

import json
import sys
from pathlib import Path

import numpy as np
import onnx
import onnxruntime

folder, cases = map(Path, sys.argv[1:])
onnx.checker.check_model(folder / "cnn.onnx", full_check=True)
length = json.loads((folder / "model.json").read_text())["length"]
session = onnxruntime.InferenceSession(folder / "cnn.onnx")
for expected, ids in json.loads(cases.read_text()):
    tokens = np.array([(ids + [0] * length)[:length]], dtype=np.int64)
    features = session.run(["features"], {"tokens": tokens})[0][0]
    np.testing.assert_allclose(features, expected, rtol=0, atol=1e-4)
