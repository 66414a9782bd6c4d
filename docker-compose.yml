# Fanlight as separate services. `make stack` writes the secrets to .env and starts it. See docs/deployment.md.
name: fanlight

x-settings: &settings
  # Under another name, since the shell's variables override .env, and there FANLIGHT_API_KEY is some client's key.
  FANLIGHT_API_KEY: ${FANLIGHT_ADMIN_KEY:?run make stack}
  FANLIGHT_DATABASE_URL: postgresql://fanlight:${POSTGRES_PASSWORD:?run make stack}@postgres:5432/fanlight
  FANLIGHT_REDIS_URL: redis://:${REDIS_PASSWORD:?run make stack}@redis:6379/0
  FANLIGHT_QDRANT_URL: http://qdrant:6333
  FANLIGHT_QDRANT_KEY: ${QDRANT_KEY:?run make stack}
  FANLIGHT_EMBEDDING_URL: http://embedding:8000
  FANLIGHT_HOST: 0.0.0.0
  # Uvicorn believes only a proxy on loopback that a request came by HTTPS, and would redirect to plain HTTP.
  FORWARDED_ALLOW_IPS: "*"
  FANLIGHT_PUBLIC_URL: https://${FANLIGHT_DOMAIN:-localhost}:${FANLIGHT_PORT:-8443}
  FANLIGHT_IMAGE_MODEL: ${FANLIGHT_IMAGE_MODEL:-}
  FANLIGHT_MAP_TILES: ${FANLIGHT_MAP_TILES:-}
  FANLIGHT_MAP_ATTRIBUTION: ${FANLIGHT_MAP_ATTRIBUTION:-}
  FANLIGHT_LOG_LEVEL: ${FANLIGHT_LOG_LEVEL:-}
  FANLIGHT_JOB_LEASE_SECONDS: ${FANLIGHT_JOB_LEASE_SECONDS:-}
  # Without a bucket, photos and models are kept in the volume `data`.
  FANLIGHT_S3_URL: ${FANLIGHT_S3_URL:-}
  FANLIGHT_S3_ENDPOINT: ${FANLIGHT_S3_ENDPOINT:-}
  FANLIGHT_S3_REGION: ${FANLIGHT_S3_REGION:-}
  FANLIGHT_S3_KEY_ID: ${FANLIGHT_S3_KEY_ID:-}
  FANLIGHT_S3_SECRET: ${FANLIGHT_S3_SECRET:-}

x-part: &part
  restart: unless-stopped
  # Docker's default driver keeps every line until the disk is full. This one keeps the last 100 MB.
  logging: { driver: local }
  # Docker may allow as few as 1,024 open files, which Qdrant or a busy service runs out of.
  ulimits: { nofile: 65535 }

x-fanlight: &fanlight
  <<: *part
  build:
    context: .
    dockerfile: deploy/Dockerfile
    target: cpu
  environment: *settings
  volumes: [data:/data, cache:/cache]
  init: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  stop_grace_period: 30s

x-stores: &stores
  migrate: { condition: service_completed_successfully }
  redis: { condition: service_healthy }
  qdrant: { condition: service_healthy }

x-ready: &ready
  test: [CMD, python, -c, "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8000/readyz')"]
  interval: 10s
  timeout: 15s
  start_period: 2m

x-service: &service
  <<: *fanlight
  depends_on:
    <<: *stores
    embedding: { condition: service_healthy }
  healthcheck: *ready

x-worker: &worker
  <<: *service
  healthcheck:
    test: [CMD-SHELL, "find /tmp/ready -mmin -1 | grep -q ."]
    interval: 10s
    start_period: 2m

x-store: &store
  <<: *part
  stop_grace_period: 1m

services:
  proxy:
    <<: *part
    image: caddy:2.11.2-alpine
    ports: ["${FANLIGHT_BIND:-127.0.0.1}:${FANLIGHT_PORT:-8443}:${FANLIGHT_PORT:-8443}"]
    environment:
      DOMAIN: ${FANLIGHT_DOMAIN:-localhost}
      PORT: ${FANLIGHT_PORT:-8443}
    volumes:
      - ./deploy/Caddyfile:/etc/caddy/Caddyfile:ro
      - ./openapi:/srv/openapi:ro
      - certificates:/data
    healthcheck:
      test: [CMD-SHELL, "nc -z 127.0.0.1 $$PORT"]
      interval: 10s

  listings:
    <<: *service
    command: [serve, --only, listings]
  embedding:
    <<: *fanlight
    command: [serve, --only, embedding]
    depends_on: *stores
    healthcheck:
      <<: *ready
      # The first start downloads and exports the image model.
      start_period: 30m
  rooms:
    <<: *service
    command: [serve, --only, rooms]
  search:
    <<: *service
    command: [serve, --only, search]
  voting:
    <<: *service
    command: [serve, --only, voting]
  floorplans:
    <<: *service
    command: [serve, --only, floorplans]
  valuation:
    <<: *service
    command: [serve, --only, valuation]

  worker:
    <<: *worker
    command: [worker, --queues, "imports,photos,upkeep", --ready-file, /tmp/ready]
    scale: 2
  trainer:
    <<: *worker
    command: [worker, --queues, training, --ready-file, /tmp/ready]

  migrate:
    <<: *fanlight
    command: [migrate]
    restart: "no"
    depends_on:
      postgres: { condition: service_healthy }

  postgres:
    <<: *store
    image: postgres:15.18-bookworm
    command: [postgres, -c, max_connections=500, -c, shared_buffers=512MB, -c, max_wal_size=4GB]
    shm_size: 1gb
    environment:
      POSTGRES_USER: fanlight
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?run make stack}
      POSTGRES_INITDB_ARGS: --locale=C.UTF-8 --data-checksums
    volumes: [postgres:/var/lib/postgresql/data]
    healthcheck:
      # Over TCP, on which the server does not listen while it is first set up.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, fanlight]
      interval: 5s
      start_period: 5m

  redis:
    <<: *store
    image: redis:7.4.6-alpine
    command: [redis-server, --appendonly, "yes", --requirepass, "${REDIS_PASSWORD:?run make stack}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?run make stack}
    volumes: [redis:/data]
    healthcheck:
      test: [CMD-SHELL, "redis-cli ping | grep -q PONG"]
      interval: 5s

  qdrant:
    <<: *store
    image: qdrant/qdrant:v1.21.0
    environment:
      QDRANT__SERVICE__API_KEY: ${QDRANT_KEY:?run make stack}
      QDRANT__TELEMETRY_DISABLED: "true"
    volumes: [qdrant:/qdrant/storage]
    healthcheck:
      # The image has no HTTP client.
      test: [CMD, bash, -c, ": </dev/tcp/127.0.0.1/6333"]
      interval: 5s
      start_period: 10m

volumes:
  cache:
  certificates:
  data:
  postgres:
  qdrant:
  redis:
