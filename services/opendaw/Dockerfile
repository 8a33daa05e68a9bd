FROM node:20-bookworm-slim AS node

FROM python:3.11-slim-bookworm AS service
# Up to the blank line every image is the same, so they share these layers.
ENV PATH=/opt/backline/bin:$PATH PIP_NO_CACHE_DIR=1 PIP_CONSTRAINT=/src/constraints.txt
WORKDIR /src
COPY pyproject.toml constraints.txt LICENSE ./
RUN touch README.md && python -m venv /opt/backline && pip install . \
 && useradd --uid 1000 --create-home backline \
 && install --directory --owner backline /workspace /cache

# Playwright's own Node needs libatomic, the pictures a font with accents, and real instruments a soundfont.
RUN apt-get update \
 && apt-get install --yes --no-install-recommends \
    chromium-headless-shell fluid-soundfont-gm fonts-dejavu-core libatomic1 \
 && rm -rf /var/lib/apt/lists/*
RUN pip install ".[opendaw]"
COPY proto proto
COPY services/common services/common
COPY services/opendaw services/opendaw
RUN pip install --no-deps --force-reinstall .

# Node and the npm packages stay in this stage. Only the built page goes on.
FROM service AS page
COPY --from=node /usr/local/bin/node /usr/local/bin/
COPY --from=node /usr/local/lib/node_modules/npm /usr/local/lib/node_modules/npm
RUN ln -s ../lib/node_modules/npm/bin/npm-cli.js /usr/local/bin/npm \
 && XDG_CACHE_HOME=/opt/page python -P -m backline_opendaw.setup \
 && rm -rf /opt/page/backline/opendaw/packages-*

FROM service
COPY --from=page --chown=backline /opt/page /opt/page

USER backline
WORKDIR /workspace
ENV BACKLINE_WORKSPACE=/workspace BACKLINE_LISTEN=0.0.0.0:50051 \
    BACKLINE_HEALTH_LISTEN=unix:/tmp/health XDG_CACHE_HOME=/opt/page
HEALTHCHECK --interval=20s --timeout=10s --start-period=60s \
  CMD ["python", "-P", "-m", "backline_service.probe"]
CMD ["python", "-P", "-m", "backline_opendaw"]
