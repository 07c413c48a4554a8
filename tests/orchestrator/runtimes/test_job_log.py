"""A log keeps both its ends, in bounded memory, and no part of a secret."""

import tracemalloc

from hypothesis import given
from hypothesis import strategies as st

from orchestrator.config.secrets import Secrets
from orchestrator.runtimes.job_log import END_BYTES, HeadAndTail, JobLog


def test_a_flood_with_no_newline_takes_neither_memory_nor_disk(tmp_path):
    log, megabyte = JobLog(tmp_path / "pipe"), b"x" * 2**20
    tracemalloc.start()
    with (tmp_path / "pipe").open("wb") as job:
        job.writelines([b"first", *[megabyte] * 100, b"last"])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    log.close()
    log.save(tmp_path / "saved", Secrets())
    text = (tmp_path / "saved").read_text()
    assert text.startswith("first") and text.endswith("last") and "left out" in text
    assert len(text) < 2 * END_BYTES + 100 and peak < 6 * END_BYTES


@given(st.lists(st.sampled_from(["QRSTUVW", "x", "yyy\n"]), min_size=20, max_size=80), st.integers(1, 9))
def test_no_cut_or_chunk_leaves_part_of_a_secret(words, chunk):
    stream, ends = "".join(words).encode(), HeadAndTail(size=30)
    for start in range(0, len(stream), chunk):
        ends.add(stream[start : start + chunk])
    assert not set("QRSTUVW") & set(ends.text(Secrets({"A_TOKEN": "QRSTUVW"})))
