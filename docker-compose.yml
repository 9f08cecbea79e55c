# BenchHub on PostgreSQL and Redis. docs/running.md says how to write the three secrets into .env.

x-benchhub: &benchhub
  build: .
  restart: unless-stopped
  init: true
  environment:
    BENCHHUB_DATABASE_URL: postgresql://benchhub@postgres:5432/benchhub
    PGPASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    BENCHHUB_REDIS_URL: redis://:${REDIS_PASSWORD:?set it in .env}@redis:6379/0
    BENCHHUB_SECRET_KEY: ${BENCHHUB_SECRET_KEY:?set it in .env}
    BENCHHUB_ALLOWED_HOSTS: ${BENCHHUB_ALLOWED_HOSTS:-localhost,127.0.0.1}
    BENCHHUB_BEHIND_TLS_PROXY: ${BENCHHUB_BEHIND_TLS_PROXY:-}
    BENCHHUB_OLD_SECRET_KEY: ${BENCHHUB_OLD_SECRET_KEY:-}
    BENCHHUB_TRUSTED_PROXIES: ${BENCHHUB_TRUSTED_PROXIES:-}
    BENCHHUB_SSO_HEADER: ${BENCHHUB_SSO_HEADER:-}
    BENCHHUB_SSO_ROLE: ${BENCHHUB_SSO_ROLE:-}
    BENCHHUB_MAX_UPLOAD_MB: ${BENCHHUB_MAX_UPLOAD_MB:-}
    BENCHHUB_URL: ${BENCHHUB_URL:-http://127.0.0.1:8000}
    BENCHHUB_PUBLIC_READ: ${BENCHHUB_PUBLIC_READ:-}
    BENCHHUB_RAW_DAYS: ${BENCHHUB_RAW_DAYS:-}
    BENCHHUB_ROLLUP_DAYS: ${BENCHHUB_ROLLUP_DAYS:-}
    # A container's own name changes whenever it is made anew, and proc:// sources are tied to this one.
    BENCHHUB_WORKER_NAME: ${BENCHHUB_WORKER_NAME:-compose}
  depends_on:
    postgres: {condition: service_healthy}
    redis: {condition: service_healthy}

x-checked: &checked
  interval: 10s
  timeout: 5s
  retries: 5
  start_period: 30s

services:
  web:
    <<: *benchhub
    command: [benchhub, web, --host, 0.0.0.0, --port, "8000"]
    ports: ["${BENCHHUB_LISTEN:-127.0.0.1:8000}:8000"]
    healthcheck:
      <<: *checked
      test: [CMD, benchhub, health, web, --port, "8000"]

  worker:
    <<: *benchhub
    command: [benchhub, worker]
    healthcheck:
      <<: *checked
      test: [CMD, benchhub, health, worker]

  beat:
    <<: *benchhub
    command: [benchhub, beat]
    healthcheck:
      <<: *checked
      test: [CMD, benchhub, health, beat]

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: benchhub
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      <<: *checked
      # Over TCP: while it initialises, the image runs a server on the socket alone.
      test: [CMD, pg_isready, --host, 127.0.0.1, --port, "5432", --username, benchhub]

  redis:
    image: redis:7
    restart: unless-stopped
    command: [redis-server, --port, "6379", --appendonly, "yes", --requirepass, "${REDIS_PASSWORD:?set it in .env}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?set it in .env}
    volumes: ["redis:/data"]
    healthcheck:
      <<: *checked
      test: [CMD, redis-cli, -e, -p, "6379", ping]

volumes:
  postgres:
  redis:
