"""The wheel, in a fresh virtual environment outside the checkout."""

import os
import subprocess
import sys
import venv

import numpy as np
import pytest
import vendor_slides


@pytest.mark.skipif(not os.environ.get("SLUICE_TEST_WHEEL"), reason="it takes minutes; use scripts/test --wheel")
def test_the_wheel_runs_the_main_job_from_python_and_from_the_command_line(sluice, tmp_path):
    environment = {key: value for key, value in os.environ.items() if key not in {"PYTHONPATH", "LD_LIBRARY_PATH"}}
    # By the name that CMake gives it, so that ccache knows it again.
    environment.setdefault("CXX", "c++")

    def run(*command, **options):
        result = subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True, check=False, **options
        )
        assert result.returncode == 0, result.stdout[-3000:] + result.stderr[-3000:]
        return result.stdout

    run(
        sys.executable,
        "-m",
        "pip",
        "wheel",
        "--no-deps",
        f"--config-settings=build-dir={sluice.build}/wheel",
        f"--config-settings=cmake.define.SLUICE_WERROR={os.environ.get('SLUICE_WERROR', 'OFF')}",
        sluice.root,
    )
    venv.create(tmp_path / "fresh", with_pip=True)
    programs = tmp_path / "fresh" / "bin"
    run(programs / "pip", "install", *tmp_path.glob("sluice_gpu-*.whl"))

    script = "import sluice; print(sluice.clue([0, 1, 50], [0, 0, 0], dc=2, rhoc=1.5), sluice.config_path('clue'))"
    clusters, _, config = run(programs / "python", "-c", script).strip().partition("] ")
    assert clusters.strip("[").split() == ["0", "0", "-1"]
    hits = "x,y,weight\n0,0,9\n50,0,1\n"
    assert run(programs / "sluice", "run", config, "-", input=hits) == sluice("run", config, "-", input=hits).stdout

    (tmp_path / "hits.csv").write_text(hits)
    for name in ("hits.parquet", "hits.root"):
        run(programs / "sluice", "convert", "hits.csv", name)
        assert run(programs / "sluice", "run", config, name) == sluice("run", config, "-", input=hits).stdout

    vendor_slides.dicom(tmp_path / "slide.dcm", np.zeros((64, 64, 3), "uint8"), 32)
    assert "dicom, with pixels from OpenSlide 4" in run(programs / "sluice", "inspect", "slide.dcm")

    [package] = (tmp_path / "fresh").glob("lib/*/site-packages/sluice")
    assert {"py.typed", "_core.pyi"} <= {path.name for path in package.iterdir()}
    assert str(package) in run("ldd", *package.glob("_core*.so"))
