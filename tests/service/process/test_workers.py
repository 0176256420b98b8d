import os

import pytest

from lossd.service.process.workers import default_workers


def version_1(quota):
    return {"cpu/cpu.cfs_quota_us": f"{quota}\n", "cpu/cpu.cfs_period_us": "100000\n"}


@pytest.mark.parametrize(
    ("cpus", "files", "expected"),
    [
        (6, {}, 6),
        (64, {}, 8),
        (6, {"cpu.max": "max 100000\n"}, 6),
        (6, {"cpu.max": "250000 100000\n"}, 2),
        (6, {"cpu.max": "10000 100000\n"}, 1),
        (2, {"cpu.max": "400000 100000\n"}, 2),
        (6, version_1(300000), 3),
        (6, version_1(-1), 6),
        (6, {"memory.max": "max\n"}, 6),
        (6, {"memory.max": f"{9 << 30}\n"}, 2),
        (6, {"memory.max": f"{1 << 30}\n"}, 1),
        (6, {"memory/memory.limit_in_bytes": f"{12 << 30}\n"}, 3),
        (6, {"memory/memory.limit_in_bytes": "9223372036854771712\n"}, 6),
    ],
)
def test_the_default_is_the_whole_cpus_within_the_limits(
    tmp_path, monkeypatch, cpus, files, expected
):
    monkeypatch.setattr(os, "process_cpu_count", lambda: cpus)
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    assert default_workers(tmp_path) == expected
