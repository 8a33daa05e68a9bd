# Separation on NVIDIA GPUs. It needs the NVIDIA Container Toolkit.
services:
  stems:
    image: backline-stems-cuda
    build:
      args: {TORCH_SOURCE: "${TORCH_SOURCE:-}"}
    deploy:
      resources:
        reservations:
          devices: [{driver: nvidia, count: all, capabilities: [gpu]}]
