# docs/production.md explains this file. tests/stack.py runs its commands and environments with native programs.
name: noisenap

x-confined: &confined
  restart: unless-stopped
  init: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging:
    driver: local

x-built: &built
  <<: *confined
  build: .
  user: noisenap

services:
  secrets:
    <<: *built
    restart: "no"
    command: [sh, /deploy/make-secrets.sh, /secrets]
    network_mode: none
    volumes:
      - secrets:/secrets
      # A new volume takes its owner from the first image that mounts it, and Caddy's would leave it to root.
      - https:/https

  postgres:
    <<: *confined
    image: postgres:15-bookworm
    user: postgres
    command: [postgres, -c, shared_buffers=256MB, -c, max_wal_size=2GB]
    shm_size: 256mb
    environment:
      POSTGRES_USER: noisenap
      POSTGRES_PASSWORD_FILE: /secrets/postgres-password
    volumes:
      - database:/var/lib/postgresql/data
      - secrets:/secrets:ro
    networks: [private]
    depends_on:
      secrets: { condition: service_completed_successfully }
    healthcheck:
      # Over TCP, because the image's first start runs a temporary server on the Unix socket alone.
      test: [CMD, pg_isready, --host=127.0.0.1, --port=5432, --username=noisenap]
      interval: 5s
      start_period: 60s

  mosquitto:
    <<: *built
    command: [sh, /deploy/mosquitto/start.sh]
    environment:
      NOISENAP_MOSQUITTO_DIR: /accounts
      NOISENAP_PUBLIC_HOST: ${NOISENAP_PUBLIC_HOST:-}
      NOISENAP_TLS_PORT: "8883"
      PLAIN_PORT: "1883"
      PLAIN_ADDRESS: 0.0.0.0
      TLS_ADDRESS: 0.0.0.0
    volumes:
      - accounts:/accounts
    networks: [private, public]
    ports:
      - "8883:8883"
    ulimits:
      nofile: 65536
    healthcheck:
      test: [CMD, python, -c, "import socket; socket.create_connection(('127.0.0.1', 1883), 3)"]
      interval: 30s
      start_period: 120s

  server:
    <<: *built
    command: [noisenap, serve]
    env_file:
      - { path: .env, required: false }
    environment:
      NOISENAP_DATA_DIR: /data
      NOISENAP_DATABASE_URL: postgresql://noisenap@postgres:5432/noisenap
      PGPASSFILE: /secrets/pgpass
      NOISENAP_MQTT_URL: mqtt://mosquitto:1883
      NOISENAP_MOSQUITTO_DIR: /accounts
      NOISENAP_PUBLIC_HOST: ${NOISENAP_PUBLIC_HOST:-}
      NOISENAP_TLS_PORT: "8883"
      NOISENAP_HTTP_HOST: 0.0.0.0
      NOISENAP_HTTP_PORT: "8000"
      NOISENAP_PRIVATE_NETWORK: "true"
    volumes:
      - data:/data
      - accounts:/accounts
      - secrets:/secrets:ro
    networks: [private, public]
    ports:
      - "127.0.0.1:8000:8000"
    depends_on:
      postgres: { condition: service_healthy }
      # Not `service_healthy`: the broker waits for the accounts that the server writes.
      mosquitto: { condition: service_started }
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/health', timeout=8)"]
      interval: 15s
      start_period: 120s

  https:
    <<: *confined
    profiles: [https]
    image: caddy:2
    user: "10001"
    cap_add: [NET_BIND_SERVICE]
    environment:
      NOISENAP_PUBLIC_HOST: ${NOISENAP_PUBLIC_HOST:-}
      XDG_DATA_HOME: /https
      XDG_CONFIG_HOME: /https
    volumes:
      - ./deploy/Caddyfile:/etc/caddy/Caddyfile:ro
      - https:/https
    networks: [private, public]
    ports:
      - "80:80"
      - "443:443"
    depends_on:
      server: { condition: service_started }

networks:
  private: { internal: true }
  public:

volumes:
  accounts:
  data:
  database:
  https:
  secrets:
