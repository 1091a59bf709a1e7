"""Modules in shared libraries of their own."""

import re
import shutil
import subprocess

import pytest


@pytest.fixture
def run_plugins(sluice, tmp_path):
    def run(plugins, modules, *flags, **options):
        paths = [str(sluice.build / "test" / "plugins" / f"{name}.so") for name in plugins]
        (tmp_path / "job.toml").write_text(f"job.plugins = {paths}\nsource.type = 'TableReader'\n[modules]\n{modules}")
        options.setdefault("input", "x\n1\n10\n")
        return sluice("run", tmp_path / "job.toml", "-", *flags, **options)

    return run


def test_plugins_share_memory_but_not_kernels_of_the_same_name(run_plugins, backend):
    modules = """
        a = {type = 'Twice', input = 'source'}
        b = {type = 'Duplicate', input = 'a'}
        c = {type = 'Thrice', input = 'b'}
        out = {type = 'TableWriter', inputs = ['c']}
    """
    result = run_plugins(["Twice", "Duplicate", "Thrice"], modules, "--backend", backend)
    assert result.stdout == "event,x\n0,6\n0,60\n"


def test_kernels_without_device_code_run_everywhere_but_on_a_gpu(run_plugins, backend):
    job = (["TwiceWithoutNvcc"], "a = {type = 'Twice', input = 'source'}\nout = {type = 'TableWriter', inputs = 'a'}")
    if backend not in {"cpu", "emulated"}:
        assert f"module 'a' cannot run on {backend}" in run_plugins(*job, "--backend", backend, status=2).stderr
    else:
        assert run_plugins(*job, "--backend", backend).stdout == "event,x\n0,2\n0,20\n"


@pytest.mark.parametrize(
    ("plugins", "cause"),
    [
        (["OtherAbi"], "built for ABI version"),
        (["Missing"], "cannot load the plugin"),
        (["Twice", "TwiceWithoutNvcc"], "'Twice' is already defined by"),
    ],
)
def test_an_unfit_plugin_is_refused(run_plugins, plugins, cause):
    message = run_plugins(plugins, "", status=2).stderr
    assert "job.toml:1" in message
    assert cause in message


def test_a_real_device_fault_ends_the_job_and_keeps_the_earlier_output(run_plugins, has_gpu, tmp_path):
    if not has_gpu:
        pytest.skip("no GPU")
    output = tmp_path / "out.csv"
    output.write_text("earlier")
    events = "event,x\n" + "".join(f"{event},1\n" for event in range(5000))
    modules = "bad = {type = 'Faulty', input = 'source', null_pointer = true}\n"
    modules += "out = {type = 'TableWriter', inputs = ['bad']}"
    result = run_plugins(["Faulty"], modules, "--batch", 4, "--threads", 8, "-o", output, input=events, status=1)
    assert "illegal memory access" in result.stderr
    assert "'bad'" in result.stderr
    assert output.read_text() == "earlier"


@pytest.mark.parametrize(("way", "cause"), [("past_the_end", "index 1 "), ("null_pointer", "illegal memory access")])
def test_debug_pins_a_fault_to_its_module_kernel_and_event(run_plugins, backend, way, cause):
    if way == "null_pointer" and backend != "cuda":
        pytest.skip("only a GPU survives it")
    events = "event,x\n" + "".join(f"{event},1\n" for event in range(100))
    modules = f"bad = {{type = 'Faulty', input = 'source', {way} = true}}\n"
    modules += "out = {type = 'TableWriter', inputs = ['bad']}"
    message = run_plugins(["Faulty"], modules, "--backend", backend, "--debug", input=events, status=1).stderr
    assert "module 'bad', event 37 (-:39)" in message
    assert "write_to" in message
    assert cause in message


@pytest.mark.parametrize(
    "reader",
    [
        "reduce",
        "exclusive_scan",
        "inclusive_scan",
        "histogram",
        "select",
        "gather",
        "radix_sort",
        "merge_sort",
        "associate",
        "kernel",
        "kernel_in_place",
    ],
)
def test_a_count_past_its_capacity_fails_its_event_whatever_reads_it(run_plugins, backend, reader):
    modules = f"bad = {{type = 'Overfull', input = 'source', reader = '{reader}'}}\n"
    modules += "out = {type = 'TableWriter', inputs = ['bad']}"
    events = "event,x\n0,1\n0,2\n1,3\n1,4\n1,5\n2,6\n"
    result = run_plugins(["Faulty"], modules, "--backend", backend, "--set", "job.on_error=skip", input=events)
    assert result.stdout == "event,x\n0,1\n0,2\n2,6\n"
    assert re.search(r"module 'bad', event 1 .*a size of 3 on the device, but its capacity is 2", result.stderr)


def test_a_plugins_filter_needs_no_declaration(run_plugins, backend):
    modules = """
        even.type = 'EvenEvents'
        copy = {type = 'Duplicate', input = 'source'}
        out = {type = 'TableWriter', inputs = 'copy', only_if = 'even'}
    """
    result = run_plugins(["Duplicate"], modules, "--backend", backend, input="event,x\n1,5\n2,6\n3,7\n")
    assert result.stdout == "event,x\n2,6\n"


def test_only_if_cannot_name_a_module_whose_plugin_never_rejects(run_plugins):
    modules = "a = {type = 'Twice', input = 'source'}\nout = {type = 'TableWriter', inputs = 'a', only_if = 'a'}"
    assert "'a' (Twice) cannot reject an event" in run_plugins(["Twice", "Duplicate"], modules, status=2).stderr


@pytest.mark.skipif(not shutil.which("objdump"), reason="no objdump")
def test_no_host_kernel_holds_a_fused_multiply_add(sluice):
    libraries = [sluice.build / "lib" / "libsluice.so", *(sluice.build / "lib" / "sluice").glob("*.so")]
    code = subprocess.run(["objdump", "--disassemble", *libraries], capture_output=True, text=True, check=True).stdout
    assert re.search(r"\t\w*mul", code)
    assert not re.findall(r"\tv?fn?m(?:add|sub|la|ls)\w*", code)
