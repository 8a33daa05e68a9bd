# The whole rack, on the simulators. .env.example lists the settings and the overrides.
name: backline

x-container: &container
  init: true
  restart: unless-stopped
  security_opt: ["no-new-privileges:true"]
  cap_drop: [ALL]
  mem_limit: 256m
  volumes: ["workspace:/workspace"]
  logging:
    driver: json-file
    options: {max-size: 10m, max-file: "3"}

x-environment: &environment
  BACKLINE_BACKENDS: "console=console:50051,mainstage=mainstage:50051,\
    opendaw=opendaw:50051,stems=stems:50051,corpus=corpus:50051,show=show:50051,\
    player=player:50051"
  # If no token is given, the first container to start makes one in the shared volume.
  BACKLINE_SERVICE_TOKEN:
  BACKLINE_SERVICE_TOKEN_FILE: /workspace/.backline/service-token

services:
  gateway:
    <<: *container
    build: {context: ., dockerfile: gateway/Dockerfile}
    image: backline-gateway
    ports: ["${BACKLINE_HOST:-127.0.0.1}:${BACKLINE_PORT:-8750}:${BACKLINE_PORT:-8750}"]
    environment:
      <<: *environment
      BACKLINE_CONTAINER: ${COMPOSE_PROJECT_NAME}-gateway-1
      BACKLINE_PORT: ${BACKLINE_PORT:-8750}
      BACKLINE_PROFILE:
      BACKLINE_TOKEN:
      BACKLINE_READ_TOKEN:
      BACKLINE_PUBLIC_URL:
      BACKLINE_ALLOWED_HOSTS:
      BACKLINE_MAX_UPLOAD_MB:
      BACKLINE_LINK_LIFETIME_S:

  console:
    <<: *container
    build: {context: ., dockerfile: services/console/Dockerfile}
    image: backline-console
    environment:
      <<: *environment
      BACKLINE_SIMULATE: "1"

  mainstage:
    <<: *container
    build: {context: ., dockerfile: services/mainstage/Dockerfile}
    image: backline-mainstage
    environment:
      <<: *environment
      BACKLINE_SIMULATE: "1"

  opendaw:
    <<: *container
    build: {context: ., dockerfile: services/opendaw/Dockerfile}
    image: backline-opendaw
    environment: *environment
    mem_limit: ${OPENDAW_MEMORY:-6g}
    shm_size: 512m
    # When the cores are full, the stage's services go first.
    cpu_shares: 128

  stems:
    <<: *container
    build:
      context: .
      dockerfile: services/stems/Dockerfile
      args: [TORCH_SOURCE]
    image: backline-stems
    environment: *environment
    volumes: ["workspace:/workspace", "models:/cache"]
    mem_limit: ${STEMS_MEMORY:-8g}
    cpu_shares: 128

  corpus:
    <<: *container
    build: {context: ., dockerfile: services/corpus/Dockerfile}
    image: backline-corpus
    environment:
      <<: *environment
      BACKLINE_TREE: /tree
      BACKLINE_EMBEDDING_MODEL:
      BACKLINE_KNOWLEDGE_TOKEN:
      OPENMIXER_KNOWLEDGE_MCP:
    volumes: ["workspace:/workspace", "models:/cache", "${BACKLINE_TREE:-.}:/tree:ro"]
    mem_limit: 1g
    cpu_shares: 256

  show:
    <<: *container
    build: {context: ., dockerfile: services/show/Dockerfile}
    image: backline-show
    environment: *environment
    mem_limit: 512m

  player:
    <<: *container
    build: {context: ., dockerfile: services/show/Dockerfile.player}
    image: backline-player
    environment:
      <<: *environment
      BACKLINE_SIMULATE: "1"
    mem_limit: 512m

volumes:
  workspace:
  models:
