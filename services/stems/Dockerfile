FROM python:3.11-slim-bookworm
# Up to the blank line every image is the same, so they share these layers.
ENV PATH=/opt/backline/bin:$PATH PIP_NO_CACHE_DIR=1 PIP_CONSTRAINT=/src/constraints.txt
WORKDIR /src
COPY pyproject.toml constraints.txt LICENSE ./
RUN touch README.md && python -m venv /opt/backline && pip install . \
 && useradd --uid 1000 --create-home backline \
 && install --directory --owner backline /workspace /cache

# The index that torch comes from. Empty means pip's default, whose build carries CUDA.
ARG TORCH_SOURCE=https://download.pytorch.org/whl/cpu
RUN pip install --no-deps ${TORCH_SOURCE:+--index-url "$TORCH_SOURCE"} torch \
 && pip install ".[stems]"
# On Arm the extra leaves demucs out, since it asks for sphn, which has no wheel there.
RUN pip install --no-deps demucs
COPY proto proto
COPY services/common services/common
COPY services/stems services/stems
RUN pip install --no-deps --force-reinstall .

USER backline
WORKDIR /workspace
ENV BACKLINE_WORKSPACE=/workspace BACKLINE_LISTEN=0.0.0.0:50051 \
    BACKLINE_HEALTH_LISTEN=unix:/tmp/health XDG_CACHE_HOME=/cache
HEALTHCHECK --interval=20s --timeout=10s --start-period=60s \
  CMD ["python", "-P", "-m", "backline_service.probe"]
CMD ["python", "-P", "-m", "backline_stems"]
