"""ONNX classifiers, audited and then run by onnxruntime."""
