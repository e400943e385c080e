"""Real programs are compiled and crashed, their source is moved, and the lines are checked against gdb's."""

import functools
import http.server
import re
import shutil
import subprocess
import tarfile
import threading
from pathlib import Path

import pytest
from helpers import pick, require_program

PROGRAMS = Path(__file__).parent / "programs"


class Build:
    def __init__(self, root, listing):
        self.folder, self.moved, self.binaries = root / "BUILD/app-1.0", root / "checkout", root / "binaries"
        self._listing = listing
        shutil.copytree(PROGRAMS, self.folder / "src")
        self.binaries.mkdir()

    def run(self, command, check=True):
        require_program(command.split()[0] if not command.startswith("./") else "sh")
        return subprocess.run(command, shell=True, cwd=self.folder, capture_output=True, text=True, check=check)

    def gdb_lines(self):
        """Of the program's own frames, inlined calls included, innermost first."""
        # At its first instruction, gdb hides an inlined call until it is stepped into. Its core shows them all.
        self.run("gdb -nx -batch -ex run -ex 'generate-core-file reference' ./app")
        output = self.run("gdb -nx -batch -ex bt ./app reference").stdout
        output = output[output.rindex("#0 ") :]
        lines = [(name, int(line)) for name, line in re.findall(r"(?m)^#\d+ .* at (?:\S*/)?src/(\S+):(\d+)$", output)]
        assert len(lines) >= 3, output
        return lines

    def ship(self, *names):
        """Only these files survive, and the source is somewhere else."""
        for name in names:
            (self.binaries / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.move(self.folder / Path(name).name, self.binaries / name)
        shutil.move(self.folder / "src", self.moved)

    def frames(self, trace, *options):
        (stack,) = self._listing("stacks", trace, "--source", self.moved, "--binaries", self.binaries, *options)
        return stack["frames"]

    def lines(self, trace, *options):
        return [
            position
            for frame in self.frames(trace, *options)
            if frame["source"] and not frame["source_is_function_start"] and frame["function"] != "on_fault"
            for position in (
                *((Path(call["file"]).name, call["line"]) for call in frame["inlined"]),
                (str(Path(frame["source"]).relative_to(self.moved)), frame["source_line"]),
            )
        ]


@pytest.fixture
def build(tmp_path_factory, listing):
    require_program("addr2line")
    # A short path, since a core keeps only 80 bytes of its command line.
    return Build(tmp_path_factory.mktemp("b"), listing)


C = "gcc -g src/fill.c src/store.c -o app"


@pytest.mark.parametrize(
    "command",
    [
        C,
        f"{C} -no-pie",
        f"{C} -rdynamic",
        f"{C} -O2",
        f"{C} -O2 -no-pie -rdynamic",
        "g++ -g -rdynamic src/queue.cpp -o app",
    ],
)
def test_a_backtrace_resolves_to_gdbs_lines(build, command):
    build.run(command)
    trace, expected = build.run("./app", check=False).stderr, build.gdb_lines()
    build.ship("app")
    assert build.lines(trace) == expected


def test_inlined_calls_are_listed_under_the_frames_own_function(build, listing):
    build.run(f"{C} -O2")
    trace = build.run("./app", check=False).stderr
    build.ship("app")
    frame = build.frames(trace)[2]
    assert (frame["function"], frame["line"], pick(frame["inlined"], "function", "line")) == ("store", 9, [("put", 3)])
    assert pick(listing("findings", trace, "--binaries", build.binaries), "function") == ["store"]


def test_fortran_by_address(build):
    build.run("gfortran -g -no-pie src/cells.f90 -o app")
    build.run("strip app -o stripped")
    trace, expected = build.run("./stripped", check=False).stderr, build.gdb_lines()
    build.ship("app")
    # gfortran names no module. A shell may name the program; if not, its calls give it away.
    assert build.lines(f"{trace}run.sh: line 1: 7 Segmentation fault ./app\n")[:3] == expected
    assert build.lines(trace)[:3] == expected


def test_a_shared_library_in_a_sysroot(build):
    build.run("gcc -g -shared -fPIC src/store.c -o libstore.so")
    build.run("gcc -g src/fill.c -L. -lstore -Wl,-rpath,$PWD -o app")
    trace, expected = build.run("./app", check=False).stderr, build.gdb_lines()
    build.ship("usr/bin/app", "usr/lib64/libstore.so")
    assert build.lines(trace) == expected


def split_debug_info(build, link):
    build.run(f"{C} -Wl,--build-id=0xab{'cd' * 19}" if not link else f"{C} -Wl,--build-id=none")
    expected, name = build.gdb_lines(), "symbols.dbg" if link else f"{'cd' * 19}.debug"
    build.run(
        f"objcopy --only-keep-debug app {name} && strip app" + f" && objcopy --add-gnu-debuglink={name} app" * link
    )
    return build.run("./app", check=False).stderr, expected, name


@pytest.mark.parametrize(("link", "folder"), [(True, ".debug"), (False, "usr/lib/debug/.build-id/ab")])
def test_a_stripped_binary_with_separate_debug_info(build, link, folder):
    trace, expected, name = split_debug_info(build, link)
    build.ship("app", f"{folder}/{name}")
    assert build.lines(trace) == expected


def test_debuginfod_is_asked_only_when_the_option_is_given(build, monkeypatch):
    trace, expected, name = split_debug_info(build, link=False)
    build.ship("app")
    served = build.folder / f"buildid/ab{'cd' * 19}"
    served.mkdir(parents=True)
    shutil.move(build.folder / name, served / "debuginfo")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=build.folder)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setenv("DEBUGINFOD_URLS", address)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        without, with_option = build.lines(trace), build.lines(trace, "--debuginfod", address)
        server.shutdown()
    assert (without, with_option) == ([], expected)


def test_absolute_addresses_of_a_pie_take_their_base_from_the_named_frames(build):
    build.run(C)
    build.run("strip --strip-debug app -o bare")
    output = build.run("gdb -nx -batch -ex run -ex bt ./bare", check=False).stdout
    expected = build.gdb_lines()
    build.ship("app")
    assert build.lines("Starting program: /opt/app\n" + output.replace("in fill ()", "in ?? ()")) == expected


def test_another_build_is_reported_and_not_used(build, listing):
    build.run(f"{C} -rdynamic")
    trace = build.run("./app", check=False).stderr
    build.run(f"{C} -rdynamic -O2")
    build.ship("app")
    assert build.lines(trace) == []
    assert "not the build that the trace is of" in listing.warnings[0]


def test_another_build_is_known_without_symbols_by_its_calls(build, listing):
    build.run(C)
    trace = build.run("./app", check=False).stderr
    build.run(f"{C} -O1 -falign-functions=256")
    build.ship("app")
    assert build.lines(trace) == []
    assert "no calls where the trace returns to" in listing.warnings[0]


def test_a_binary_that_is_cut_short_is_reported(build, listing):
    build.run(C)
    trace = build.run("./app", check=False).stderr
    build.run("truncate -s 600 app")
    build.ship("app")
    assert build.lines(trace) == []
    assert "app: a damaged ELF file" in listing.warnings[0]


def test_the_handler_of_an_abort_is_not_blamed(build, listing):
    program = '#include <stdlib.h>\n#include "report.h"\nvoid check(void) { abort(); }\n'
    (build.folder / "src/quit.c").write_text(program + "int main() { signal(SIGABRT, on_fault); check(); }\n")
    build.run("gcc -g src/quit.c -o app")
    trace = build.run("./app", check=False).stderr
    build.ship("app")
    assert pick(listing("findings", trace, "--binaries", build.binaries), "function") == ["check"]


def test_a_core_is_not_read_with_another_build_of_its_library(build, listing):
    build.run("gcc -g -shared -fPIC src/store.c -o libstore.so")
    build.run("gcc -g src/fill.c -L. -lstore -Wl,-rpath,$PWD -o app")
    build.run("gdb -nx -batch -ex run -ex 'generate-core-file core' ./app")
    build.run("gcc -g -shared -fPIC -Dstore=impostor src/store.c -o libstore.so")
    build.ship("app", "core", "libstore.so")
    (stack,) = listing("stacks", build.binaries)
    assert stack["frames"][0]["function"] is None
    assert any("the build of libstore.so that it ran with is missing" in warning for warning in listing.warnings)


def test_without_addr2line_the_symbol_table_gives_names(build, listing, monkeypatch):
    build.run(C)
    trace = build.run("./app", check=False).stderr
    build.ship("app")
    monkeypatch.setenv("PATH", "")
    assert pick(build.frames(trace)[2:5], "function", "line", "source_line") == [
        ("store", None, 7),
        ("fill", None, 7),
        ("main", None, 13),
    ]
    assert "addr2line is not installed (package binutils)" in listing.warnings[0]


@pytest.mark.parametrize("packed", [False, True])
def test_a_core_gives_its_stacks_and_signal_and_runs_no_script(build, listing, tmp_path, monkeypatch, packed):
    build.run(C)
    expected = build.gdb_lines()
    build.run("gdb -nx -batch -ex run -ex 'generate-core-file core.7' ./app")
    build.ship("n1/app", "n1/core.7")
    monkeypatch.setenv("HOME", str(tmp_path))
    for script in (tmp_path / ".gdbinit", build.binaries / "n1/app-gdb.gdb"):
        script.write_text(f"set auto-load safe-path /\nshell touch {tmp_path}/ran\n")
    if packed:
        with tarfile.open(tmp_path / "bundle.tgz", "w:gz") as archive:
            archive.add(build.binaries / "n1", "n1")
    bundle = tmp_path / "bundle.tgz" if packed else build.binaries
    (stack,) = listing("stacks", bundle, "--source", build.moved)
    assert pick([stack], "program", "host", "signal") == [("app", "n1", "SIGSEGV")]
    assert [(Path(frame["source"]).name, frame["source_line"]) for frame in stack["frames"]] == expected
    assert not (tmp_path / "ran").exists()


def test_a_core_without_its_binary_says_which_is_missing(build, listing):
    build.run(C)
    build.run("gdb -nx -batch -ex run -ex 'generate-core-file core' ./app")
    build.ship("core")
    (build.binaries / "notes.txt").write_text("see the core\n")
    assert listing("stacks", build.binaries) == []
    assert listing.warnings == [
        f"tracelens: core: a core of {build.folder}/app, but its binary is missing; give it with --binaries DIR"
    ]
