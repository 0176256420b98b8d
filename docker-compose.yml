# `docker compose up` serves on 127.0.0.1:8000.
# `docker compose --profile replicas up proxy` serves three replicas on 127.0.0.1:8080.

x-lossd: &lossd
  build: .
  environment:
    LOSSD_WORKERS: "1"
    # Passed on from your shell, if it is set there.
    LOSSD_API_KEY:
  # For each worker, at the default limits: see "Sizing" in docs/operations.md.
  mem_limit: 4g
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  stop_grace_period: 30s
  restart: unless-stopped

services:
  lossd:
    <<: *lossd
    ports: ["127.0.0.1:8000:8000"]

  replica:
    <<: *lossd
    profiles: [replicas]
    deploy:
      replicas: 3

  proxy:
    image: nginx:1.30-alpine
    profiles: [replicas]
    depends_on:
      replica:
        condition: service_healthy
        # nginx looks up the replicas' addresses only when it starts.
        restart: true
    ports: ["127.0.0.1:8080:8080"]
    volumes: ["./deploy/nginx.conf:/etc/nginx/conf.d/default.conf:ro"]
    restart: unless-stopped
