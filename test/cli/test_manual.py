"""The manual's examples are real files, and do what it says. test/release runs these checks on earlier ones too."""

import os
import re
import subprocess

import tifffile
from slides import level, noise, planar

SOURCE_SUFFIXES = {".cc", ".cu", ".cuh", ".h", ".sbatch", ".toml", ".txt"}


def test_the_example_modules_select_calibrate_and_share(sluice, examples, backend):
    hits = "event,x,y,weight\n1,10,0,2\n1,11,0,0.5\n1,12,0,6\n2,13,0,0.1\n3,14,0,4\n"
    flags = ["--backend", backend, "--set", f"job.plugins=['{examples.built('Examples.so')}']"]
    result = sluice("run", examples.folder / "calibrate.toml", "-", *flags, input=hits)
    assert result.stdout == "event,x,energy,share\n1,10,1,0.25\n1,12,3,0.75\n3,14,2,1\n"


def test_the_example_of_a_type_with_its_own_copy_marks_dead_layers(sluice, examples, backend, tmp_path):
    (tmp_path / "job.toml").write_text(f"""
        job.plugins = ['{examples.built("Examples.so")}']
        source.type = 'TableReader'
        modules.dead = {{type = 'DeadLayers', layers = [5, 2]}}
        modules.mask = {{type = 'MaskLayers', hits = 'source', dead = 'dead'}}
        modules.out = {{type = 'TableWriter', inputs = ['mask']}}
    """)
    result = sluice("run", tmp_path / "job.toml", "-", "--backend", backend, input="x,y,layer\n0,0,2\n0,0,3\n0,0,5\n")
    assert result.stdout == "event,is_dead\n0,1\n0,0\n0,1\n"


def test_the_example_module_for_tiles_makes_a_mask(sluice, examples, backend, tmp_path):
    image = noise((20, 30, 3))
    tifffile.imwrite(tmp_path / "in.tif", image, tile=(16, 16))
    (tmp_path / "job.toml").write_text(f"""
        job.plugins = ['{examples.built("Examples.so")}']
        source = {{type = 'SlideReader', tile_size = [16, 12], halo = 1}}
        modules.mask = {{type = 'Threshold', input = 'source', level = 99}}
        modules.out = {{type = 'ZarrWriter', input = 'mask'}}
    """)
    sluice("run", tmp_path / "job.toml", tmp_path / "in.tif", "-o", tmp_path / "out.zarr", "--backend", backend)
    assert level(tmp_path / "out.zarr").tolist() == planar(image > 99).tolist()


def test_the_kalman_example_reads_and_writes_a_column_for_each_cell(sluice, examples, backend, tmp_path):
    (tmp_path / "job.toml").write_text(f"""
        job.plugins = ['{examples.built("Examples.so")}']
        source.type = 'TableReader'
        modules.fit = {{type = 'Kalman', tracks = 'source', hits = 'source', variance = 2}}
        modules.out = {{type = 'TableWriter', inputs = ['fit']}}
    """)
    state = [f"state_{i}" for i in range(4)]
    covariance = [f"covariance_{i}_{j}" for i in range(4) for j in range(i + 1)]
    tracks = ",".join([*state, *covariance, "position_0", "position_1"]) + "\n0,0,1,0,1,0,1,0,0,1,0,0,0,1,5,8\n"
    header, row = sluice("run", tmp_path / "job.toml", "-", "--backend", backend, input=tracks).stdout.split()
    assert header.split(",") == ["event", *state, *covariance]
    assert row == "0,3,4,2,2,1,0,1,0.5,0,0.75,0,0.5,0,0.75"


def test_the_example_of_an_mdspan_transposes(examples):
    result = subprocess.run([examples.built("transpose")], capture_output=True, text=True, check=True)
    assert result.stdout.split() == ["1", "4", "2", "5", "3", "6"]


def test_the_including_configuration_changes_what_it_names(sluice, examples, backend):
    result = sluice("run", examples.folder / "wide_clue.toml", "-", "--backend", backend, input="x,y\n0,0\n10,0\n")
    assert result.stdout == "event,x,rho\n0,0,1.5\n0,10,1.5\n"


def test_the_standalone_program_runs(examples):
    result = subprocess.run([examples.built("standalone")], capture_output=True, text=True, check=True)
    assert result.stdout.split() == ["0", "0", "3", "4", "10", "12"]


def test_the_memory_example_counts_both_blocks_of_its_vector(examples):
    result = subprocess.run([examples.built("memory")], capture_output=True, text=True, check=True)
    total, peak = map(int, re.findall(r"\d+", result.stdout))
    assert total == 2005
    assert 4000 + 4004 <= peak < 1 << 20


def test_the_embedded_job_counts_the_seeds_of_each_run(sluice, examples):
    result = subprocess.run([examples.built("embedded")], capture_output=True, text=True, check=True)
    summaries = [sluice("run", "config/showers.toml", "--events", events).stdout for events in (10, 20)]
    first, both = (int(re.search(r"(\d+) clusters", summary)[1]) for summary in summaries)
    assert result.stdout == f"run 1: {first} seeds\nrun 2: {both - first} seeds\n{both} in all\n"


def test_the_pipeline_calibrates_the_events_of_each_job(examples):
    program = examples.built("pipeline")
    environment = os.environ | {"SLUICE_PLUGIN_PATH": str(program.parent)}
    result = subprocess.run([program], capture_output=True, text=True, check=True, env=environment)
    assert result.stdout == "3 GeV\n8 GeV\n"


def test_all_code_in_the_manual_comes_from_files_that_tests_run(sluice):
    def lines(text):
        return "\n".join(line.strip() for line in text.splitlines())

    folders = ["docs/examples", "config", "plugins", "DataFormats"]
    sources = [path for folder in folders for path in (sluice.root / folder).rglob("*")]
    known = [lines(path.read_text()) for path in sources if path.suffix in SOURCE_SUFFIXES]
    pages = [sluice.root / "README.md", *(sluice.root / "docs").glob("*.md")]
    manual = "".join(page.read_text() for page in pages)
    blocks = re.findall(r"```(?:bash|cpp|toml|cmake)\n(.*?)```", manual, re.DOTALL)
    assert len(blocks) >= 5
    for block in blocks:
        assert any(lines(block) in text for text in known), block


def test_each_link_in_the_manual_leads_somewhere(sluice):
    for page in [sluice.root / "README.md", *(sluice.root / "docs").glob("*.md")]:
        prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.DOTALL)
        for file, anchor in re.findall(r"\]\(([^)#:]*)(?:#([^)]*))?\)", prose):
            target = page.parent / file if file else page
            assert target.exists(), (page, file)
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
                assert anchor in [re.sub(r"[^\w -]", "", title).replace(" ", "-") for title in headings], page


def test_the_example_of_an_expression_in_cpp_runs(examples):
    result = subprocess.run([examples.built("expression")], capture_output=True, text=True, check=True)
    assert result.stdout.split() == ["2.5", "5", "7.5"]
