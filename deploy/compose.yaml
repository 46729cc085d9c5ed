# Settings go in a .env beside this file. See docs/deployment.md.
name: weathermcp

x-service: &service
  build:
    context: ..
    dockerfile: deploy/Dockerfile
  env_file: .env
  environment:
    DATABASE_URL: postgres://weathermcp:${POSTGRES_PASSWORD:?set it in .env}@postgres/weathermcp
    CELERY_BROKER_URL: redis://redis:6379/0
    EXTRA_HOSTS: web,${EXTRA_HOSTS:-}
  volumes:
    - data:/data # It holds the spool: records that wait for the database.
  depends_on:
    postgres:
      condition: service_healthy
    redis:
      condition: service_started
  restart: unless-stopped
  stop_grace_period: 25s # Longer than the longest call.

services:
  web:
    <<: *service
    command: serve --only web --host 0.0.0.0 --workers 2
    ports:
      - 127.0.0.1:8000:8000 # For a TLS proxy on this machine.
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.build_opener(r.ProxyHandler({})).open('http://127.0.0.1:8000/readyz')"]
      start_period: 60s

  worker:
    <<: *service
    command: serve --only worker

  beat:
    <<: *service
    command: serve --only beat

  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: weathermcp
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: pg_isready --host 127.0.0.1 --username weathermcp
      interval: 5s
    restart: unless-stopped

  redis:
    image: redis:7
    command: redis-server --save "" # Tasks are periodic, so a lost message costs one interval.
    restart: unless-stopped

volumes:
  data:
  postgres:
