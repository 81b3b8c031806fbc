# The platform on one host. It needs four secrets in docker/.env; docs/operations.md has the command that makes them.
name: pushmesh

x-settings: &settings
  DATABASE_URL: postgres://pushmesh:${POSTGRES_PASSWORD:?}@postgres/pushmesh
  REDIS_URL: redis://:${REDIS_PASSWORD:?}@redis
  PUSHMESH_SECRET_KEY: ${PUSHMESH_SECRET_KEY:?}

x-build: &build
  context: ..
  dockerfile: docker/Dockerfile

x-service: &service
  restart: unless-stopped
  read_only: true
  # Longer than a drain, or pushes in flight would be sent again.
  stop_grace_period: 40s
  depends_on:
    migrate: { condition: service_completed_successfully }
    redis: { condition: service_started }

services:
  api:
    <<: *service
    build: { <<: *build, target: api }
    # Only this host can reach it: put your TLS proxy in front. That proxy is the one trusted hop.
    ports: ['127.0.0.1:3000:3000']
    environment:
      <<: *settings
      PUSHMESH_PLATFORM_KEY: ${PUSHMESH_PLATFORM_KEY:?}
      PUSHMESH_TRUST_PROXY: '1'

  dispatcher-transactional:
    <<: *service
    build: { <<: *build, target: dispatcher }
    environment: { <<: *settings, PUSHMESH_LANES: transactional }

  dispatcher-marketing:
    <<: *service
    build: { <<: *build, target: dispatcher }
    environment: { <<: *settings, PUSHMESH_LANES: marketing }

  webhook-sender:
    <<: *service
    build: { <<: *build, target: webhook-sender }
    environment: *settings

  migrate:
    build: { <<: *build, target: cli }
    environment: *settings
    depends_on:
      postgres: { condition: service_healthy }

  postgres:
    image: postgres:15-bookworm
    restart: unless-stopped
    command: >-
      -c jit=off -c random_page_cost=1.1 -c shared_buffers=512MB -c work_mem=16MB -c max_wal_size=4GB
      -c autovacuum_naptime=10s -c log_min_error_statement=panic -c log_error_verbosity=terse
    shm_size: 256mb
    environment:
      POSTGRES_USER: pushmesh
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
    volumes: ['postgres:/var/lib/postgresql/data']
    healthcheck:
      test: pg_isready -h 127.0.0.1 -U pushmesh
      interval: 2s
      retries: 60

  # It holds nothing that Postgres cannot rebuild, so it has no volume.
  redis:
    image: redis:7-bookworm
    restart: unless-stopped
    command: ['--requirepass', '${REDIS_PASSWORD:?}', '--maxmemory-policy', 'noeviction', '--save', '']

volumes:
  postgres:
