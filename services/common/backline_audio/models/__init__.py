"""Small trained models: fetched from their makers' packages once, and run by onnxruntime."""
