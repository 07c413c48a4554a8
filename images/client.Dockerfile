# A CARLA client and what the official evaluator imports, on top of any image with bash, Python and pip:
# a plain Python image, or your agent's. Built by `orchestrator images build`, which supplies the context.
# The harnesses are not in it; each run hands its own copy to the container, so the two never differ.
ARG BASE=python:3.10-slim
FROM ${BASE}

ARG PYTHON=python3
ENV BOX_PYTHON=${PYTHON}
USER root
COPY . /tmp/context
RUN PIP_BREAK_SYSTEM_PACKAGES=1 "$BOX_PYTHON" -m pip install --no-cache-dir --find-links /tmp/context/wheels \
        --constraint /tmp/context/constraints.txt --requirement /tmp/context/requirements.txt \
    && rm -r /tmp/context \
    && "$BOX_PYTHON" -c "import carla, numpy"
