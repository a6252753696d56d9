# SSA_PROJECT=/path/to/project SSA_PASSWORD=... docker compose -f docker/compose.yaml up --build
# The project folder holds monitor.yaml, and must be writable by user 1000.
services:
  prefect:
    build: {context: .., dockerfile: docker/Dockerfile}
    command: [prefect, server, start, --host, 0.0.0.0, --port, "4200"]
    environment:
      PREFECT_SERVER_API_AUTH_STRING: ssa:${SSA_PASSWORD:?Choose a password for the Prefect server}
      PREFECT_SERVER_UI_API_URL: http://127.0.0.1:4200/api
      PREFECT_SERVER_UI_STATIC_DIRECTORY: /home/monitor/ui
      PREFECT_SERVER_ANALYTICS_ENABLED: "false"
      DO_NOT_TRACK: "1"
    ports: ["127.0.0.1:4200:4200"]
    volumes: ["prefect:/home/monitor/.prefect"]
    healthcheck:
      test: [CMD, python, -c, "import httpx; httpx.get('http://127.0.0.1:4200/api/health').raise_for_status()"]
      interval: 10s
      retries: 18
    restart: unless-stopped

  monitor:
    build: {context: .., dockerfile: docker/Dockerfile}
    command: [ssa, serve, /project/monitor.yaml]
    environment:
      PREFECT_API_URL: http://prefect:4200/api
      PREFECT_API_AUTH_STRING: ssa:${SSA_PASSWORD}
    volumes: ["${SSA_PROJECT:?Name the folder that holds monitor.yaml}:/project"]
    depends_on:
      prefect: {condition: service_healthy}
    init: true
    restart: unless-stopped

volumes:
  prefect: {}
