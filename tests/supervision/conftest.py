import pytest


@pytest.fixture(autouse=True)
def no_allocation(monkeypatch):
    """The developer's own GPU allocation must not choose the cards under test."""
    for name in ("CUDA_VISIBLE_DEVICES", "SLURM_JOB_ID"):
        monkeypatch.delenv(name, raising=False)
