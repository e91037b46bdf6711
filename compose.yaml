# export SPOTCHECK_API_KEYS="admin:$(openssl rand -hex 24)"
# docker compose up --build --scale service=2 --scale worker=3
name: spotcheck

x-spotcheck: &spotcheck
  build: .
  environment:
    SPOTCHECK_API_KEYS: ${SPOTCHECK_API_KEYS:?Set it to decide:KEY,admin:KEY}
    SPOTCHECK_REDIS_URL: redis://redis:6379/0
    SPOTCHECK_JOBS: "on"
    SPOTCHECK_DEMO: ${SPOTCHECK_DEMO:-on}
    SPOTCHECK_TRUSTED_PROXIES: "1"
  volumes: ["data:/var/lib/spotcheck"]
  tmpfs: [/tmp]
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  restart: unless-stopped
  stop_grace_period: 70s
  depends_on: [redis]

services:
  gateway:
    image: nginx:1.28-alpine
    ports: ["127.0.0.1:8000:8080"]
    volumes: ["./deploy/nginx.conf:/etc/nginx/conf.d/default.conf:ro"]
    restart: unless-stopped
    depends_on:
      # nginx looks the replicas up when it starts, so it restarts with them.
      service: { condition: service_healthy, restart: true }

  service: *spotcheck

  worker:
    <<: *spotcheck
    command: [worker]
    healthcheck: { disable: true }

  redis:
    image: redis:7.4-alpine
    # Spotcheck bounds its own cache, so Redis need never evict, which could cost a policy's count.
    command: [redis-server, --maxmemory, 512mb, --maxmemory-policy, noeviction, --appendonly, "yes"]
    volumes: ["redis:/data"]
    restart: unless-stopped

volumes:
  data:
  redis:
