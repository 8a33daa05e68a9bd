"""The gRPC face of the DAW: requests become domain calls, and the song becomes replies."""
