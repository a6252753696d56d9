# From the repository's root: docker build -f docker/Dockerfile -t ssa-monitor .
FROM python:3.12-slim AS build
RUN pip install --no-cache-dir uv
WORKDIR /src
COPY pyproject.toml uv.lock README.md ./
COPY ssa ssa
RUN uv build --wheel && uv export --frozen --no-dev --no-emit-project -o dist/requirements.txt

FROM python:3.12-slim
RUN --mount=from=build,source=/src/dist,target=/dist \
    pip install --no-cache-dir -r /dist/requirements.txt && pip install --no-cache-dir --no-deps /dist/*.whl
RUN useradd --create-home monitor
USER monitor
WORKDIR /home/monitor
COPY flows flows
COPY tasks tasks
CMD ["python", "-m", "flows.daily_drift", "/project/monitor.yaml"]
