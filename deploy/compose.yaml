# The API, PostgreSQL and workers on one machine. docs/deployment.md says what goes in .env.
name: imgmean

x-environment: &environment
  IMGMEAN_DATABASE_URL: postgresql://imgmean:${POSTGRES_PASSWORD:?set it in deploy/.env}@postgres:5432/imgmean

x-imgmean: &imgmean
  build: {context: .., target: cpu}
  user: ${IMGMEAN_USER:-10001:10001}
  environment: *environment
  volumes:
    - state:/var/lib/imgmean
    - type: bind
      source: ${IMGMEAN_DATA:?set it in deploy/.env}
      target: /data
      bind: {create_host_path: false}
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  depends_on:
    postgres: {condition: service_healthy}
  restart: unless-stopped
  stop_grace_period: 30s

services:
  api:
    <<: *imgmean
    command: [serve, --no-worker]
    environment:
      <<: *environment
      IMGMEAN_TOKEN: ${IMGMEAN_TOKEN:?set it in deploy/.env}
      IMGMEAN_ALLOW_HOST: api,${IMGMEAN_ALLOW_HOST:-}
    ports: ["${IMGMEAN_PUBLISH:-127.0.0.1:8000}:8000"]

  worker:
    <<: *imgmean
    command: [worker, --device, cpu]
    healthcheck: {disable: true}

  # One per GPU: for another GPU, copy this service and change its device_ids.
  gpu-worker:
    <<: *imgmean
    profiles: [gpu]
    build: {context: .., target: cuda, args: {EXTRA: "${IMGMEAN_EXTRA:-cuda13}"}}
    command: [worker, --device, cuda]
    healthcheck: {disable: true}
    deploy:
      resources:
        reservations:
          devices:
            - {driver: nvidia, device_ids: ["0"], capabilities: [gpu]}

  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: imgmean
      POSTGRES_DB: imgmean
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in deploy/.env}
    command: [postgres, -c, max_connections=200]
    volumes: ["database:/var/lib/postgresql/data"]
    # Over TCP, since the server that sets up a new database listens on its socket only.
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=imgmean]
      interval: 5s
      start_period: 60s
    restart: unless-stopped

volumes:
  database:
  state:
