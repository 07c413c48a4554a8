# The CPU stand-in server, and the orchestrator for Compose. Built by `orchestrator images build`.
ARG BASE=python:3.11-slim
FROM ${BASE}

ARG PYTHON=python3
ENV BOX_PYTHON=${PYTHON} PYTHONPATH=/opt/carla-orchestrator
USER root
COPY requirements.txt constraints.txt /tmp/context/
RUN PIP_BREAK_SYSTEM_PACKAGES=1 "$BOX_PYTHON" -m pip install --no-cache-dir \
        --constraint /tmp/context/constraints.txt --requirement /tmp/context/requirements.txt \
    && rm -r /tmp/context
COPY code /opt/carla-orchestrator
RUN chmod -R a+rX /opt/carla-orchestrator && "$BOX_PYTHON" -m compileall -q /opt/carla-orchestrator

# Like the official images, it has a user of its own.
USER 2000:2000
CMD ["bash", "-c", "exec \"$BOX_PYTHON\" -m carla_standin --port 2000"]
