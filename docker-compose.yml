# Itemwise on Postgres and Redis. docs/operations.md says how to set the passwords, and start it.
name: itemwise

x-process: &process
  build:
    context: .
    dockerfile: infra/Dockerfile
  init: true
  restart: unless-stopped
  # Longer than ITEMWISE_GRACE_SECONDS, so that a worker has time to hand back what it has not finished.
  stop_grace_period: 40s
  cap_drop: [ALL]
  security_opt: ['no-new-privileges:true']
  depends_on:
    postgres: { condition: service_healthy }
    redis: { condition: service_healthy }
  environment:
    DATABASE_URL: postgresql://itemwise:${POSTGRES_PASSWORD:?set it in .env}@postgres:5432/itemwise
    REDIS_URL: redis://:${REDIS_PASSWORD:?set it in .env}@redis:6379
    ITEMWISE_PUBLIC_URL: ${ITEMWISE_PUBLIC_URL:-}
    ITEMWISE_TRUSTED_PROXIES: ${ITEMWISE_TRUSTED_PROXIES:-}
    ITEMWISE_OIDC_ISSUER: ${ITEMWISE_OIDC_ISSUER:-}
    ITEMWISE_OIDC_CLIENT_ID: ${ITEMWISE_OIDC_CLIENT_ID:-}
    ITEMWISE_OIDC_CLIENT_SECRET: ${ITEMWISE_OIDC_CLIENT_SECRET:-}
    ITEMWISE_OIDC_SCOPES: ${ITEMWISE_OIDC_SCOPES:-}
    ITEMWISE_OIDC_ROLES: ${ITEMWISE_OIDC_ROLES:-}
    ITEMWISE_OIDC_ROLE_CLAIM: ${ITEMWISE_OIDC_ROLE_CLAIM:-}
    ITEMWISE_OIDC_SCOPE_CLAIM: ${ITEMWISE_OIDC_SCOPE_CLAIM:-}
    ITEMWISE_OIDC_ORGANISATION: ${ITEMWISE_OIDC_ORGANISATION:-}
    ITEMWISE_CORS_ORIGINS: ${ITEMWISE_CORS_ORIGINS:-}
    ITEMWISE_LOG_LEVEL: ${ITEMWISE_LOG_LEVEL:-}
    ITEMWISE_THREADS: ${ITEMWISE_THREADS:-2}
  logging:
    driver: local

services:
  api:
    <<: *process
    command: [serve, --no-worker]
    ports: ['${PUBLISH:-127.0.0.1:3000}:3000']

  worker:
    <<: *process
    command: [worker, --port, '3000']
    deploy:
      replicas: ${WORKERS:-2}

  postgres:
    image: postgres:17
    restart: unless-stopped
    # Each Itemwise process opens up to 10.
    command: [postgres, -c, max_connections=300]
    shm_size: 256mb
    environment:
      POSTGRES_USER: itemwise
      POSTGRES_DB: itemwise
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes: ['postgres:/var/lib/postgresql/data']
    healthcheck:
      # By TCP, since the server that sets up a new volume answers on the socket, and then stops.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, itemwise]
      interval: 5s
      start_period: 60s

  redis:
    image: redis:7
    restart: unless-stopped
    command:
      - redis-server
      - --maxmemory-policy
      - noeviction
      - --appendonly
      - 'yes'
      - --requirepass
      - ${REDIS_PASSWORD:?set it in .env}
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?set it in .env}
    volumes: ['redis:/data']
    healthcheck:
      test: [CMD, redis-cli, -e, ping]
      interval: 5s
      start_period: 30s

  prometheus:
    image: prom/prometheus:v3.5.0
    profiles: [monitoring]
    restart: unless-stopped
    ports: ['127.0.0.1:9090:9090']
    secrets: [metrics-token]
    volumes: ['./infra/prometheus:/etc/prometheus:ro', 'prometheus:/prometheus']

secrets:
  metrics-token:
    environment: METRICS_TOKEN

volumes:
  postgres:
  redis:
  prometheus:
