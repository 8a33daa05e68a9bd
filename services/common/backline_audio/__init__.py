"""Audio files, metering, analysis, mastering and transcription. It knows no DAW or protobuf."""

import backline_service
