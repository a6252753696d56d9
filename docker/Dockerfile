# From the repository's root: docker build -f docker/Dockerfile -t ssa-monitor .
FROM python:3.12-slim AS build
# Such as: --build-arg EXTRAS="--extra lightgbm --extra s3"
ARG EXTRAS=""
ENV VIRTUAL_ENV=/opt/ssa
RUN pip install --no-cache-dir uv
WORKDIR /src
COPY pyproject.toml uv.lock README.md ./
COPY ssa ssa
RUN uv build
RUN uv export --frozen --no-dev --no-emit-project --no-hashes $EXTRAS -o dist/requirements.txt
RUN uv venv $VIRTUAL_ENV && uv pip install --compile-bytecode -r dist/requirements.txt dist/*.whl

FROM python:3.12-slim
# LightGBM and XGBoost need OpenMP.
RUN apt-get update && apt-get install -y --no-install-recommends libgomp1 && rm -r /var/lib/apt/lists
RUN useradd --create-home --uid 1000 monitor && install -d -o monitor /home/monitor/.prefect
COPY --from=build /opt/ssa /opt/ssa
ENV PATH=/opt/ssa/bin:$PATH
USER monitor
WORKDIR /home/monitor
COPY flows flows
COPY tasks tasks
CMD ["python", "-m", "flows.daily_drift", "/project/monitor.yaml"]
