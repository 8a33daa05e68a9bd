"""Audio files, metering, analysis, mastering and transcription. It knows no DAW or protobuf."""

import backline_service  # noqa: F401  (keeps moved names importable)
