# Server mode. Put POSTGRES_PASSWORD, and any keys, in a file named .env beside this one: see docs/hosting.md.
x-room: &room
  build: .
  restart: unless-stopped
  init: true
  env_file: .env
  environment:
    DATABASE_URL: postgres://room:${POSTGRES_PASSWORD:?set it in .env}@postgres/room
    REDIS_URL: redis://redis/0
  volumes: [home:/data]
  depends_on:
    postgres: { condition: service_healthy }
    redis: { condition: service_healthy }

services:
  web:
    <<: *room
    command: [web, --host, 0.0.0.0]
    ports: ["127.0.0.1:8000:8000"]
    healthcheck:
      test: [CMD, python, -c, "from urllib.request import urlopen; urlopen('http://127.0.0.1:8000/health/', timeout=5)"]
      start_period: 2m
  orders: { <<: *room, command: [worker, orders] }
  market: { <<: *room, command: [worker, market] }
  research: { <<: *room, command: [worker, data, models] }
  beat: { <<: *room, command: [beat] }
  bot: { <<: *room, command: [bot] }

  postgres:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: room
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes: [postgres:/var/lib/postgresql/data]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, room]
      interval: 5s
  redis:
    image: redis:7
    restart: unless-stopped
    command: [redis-server, --save, ""] # it only carries wake-ups; the work is in PostgreSQL
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s

volumes:
  home:
  postgres:
