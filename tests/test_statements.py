"""From a log line to the statement that printed it."""

import pytest

from tracelens.progress import quietly
from tracelens.sources.statements.finder import StatementFinder


@pytest.fixture
def find(bundle):
    def run(files, message, header="", daemon=None):
        root = bundle(files)
        found = StatementFinder(lambda: sorted(root.rglob("*.*"))).find(message, header + message, daemon, quietly)
        run.statements = found
        return [f"{each.path.relative_to(root)}:{each.line}" for each in found]

    return run


def in_c(*bodies):
    return "".join(f"void f{at}(void)\n{{\n\t{body}\n}}\n" for at, body in enumerate(bodies))


@pytest.mark.parametrize(
    ("name", "code", "message", "values"),
    [
        (
            "a.c",
            'warn("lid %s is "\n/* x */ "stuck after %d tries", l->name, n);',
            "lid a is stuck after 3 tries",
            {"l->name": "a", "n": "3"},
        ),
        (
            "a.c",
            'info("took %"PRIu64" of %5.1f%% here", used(a, b), x);',
            "took 12 of   3.5% here",
            {"used(a, b)": "12", "x": "3.5"},
        ),
        (
            "a.c",
            'error("cannot lift %s: %m", p);',
            "error: cannot lift /a: No such file or directory",
            {"p": "/a", "errno": "No such file or directory"},
        ),
        (
            "a.c",
            'info("%s: %pJ lid closed", __func__, job);',
            "mod/x: f0: JobId=4_1(9) lid closed",
            {"__func__": "f0", "job": "JobId=4_1(9)"},
        ),
        ("a.c", 'printf("first part\\nlid %.*s is open\\n", n, s);', "lid abc is open", {"s": "abc"}),
        ("a.cc", 'LOG(ERROR) << "lid " << a.b() << " is stuck" << std::endl;', "lid 7 is stuck", {"a.b()": "7"}),
        ("a.cc", 'throw E(std::string("lid ") + name + " is stuck");', "lid left is stuck", {"name": "left"}),
        ("a.cc", 'log.warn("lid {} is stuck at {:.2f}", id, t);', "lid 7 is stuck at 1.50", {"id": "7", "t": "1.50"}),
        (
            "a.py",
            'log.error("lid %s is stuck at %d", name, n)',
            "ERROR:root:lid a is stuck at 2",
            {"name": "a", "n": "2"},
        ),
        ("a.py", 'print("lid %s is stuck at %d" % (name, n))', "lid a is stuck at 2", {"name": "a", "n": "2"}),
        (
            "a.py",
            'raise Stuck(\n    f"lid {self.name!r} is "\n    "stuck again")',
            "Stuck: lid 'a' is stuck again",
            {"self.name": "'a'"},
        ),
        ("a.py", "print('lid {0} is stuck'.format(a + b))", "lid 3 is stuck", {"a + b": "3"}),
        ("a.py", 'print("lid number", n, "is stuck", file=sys.stderr)', "lid number 3 is stuck", {"n": "3"}),
        ("a.f90", "write(*,*) 'lid number', n, &\n  & 'is stuck' ! why", " lid number   3 is stuck", {"n": "3"}),
        (
            "a.f90",
            'write(6,\'("lid number",i5," is stuck at",f8.2)\') n, t',
            "lid number    3 is stuck at    1.50",
            {"n": "3", "t": "1.50"},
        ),
        ("a.f90", "call die('lid '//trim(name)//' isn''t shut')", "lid a isn't shut", {"trim(name)": "a"}),
        ("a.f", "      PRINT *, 'LID NUMBER', N,\n     &  'IS STUCK'", "LID NUMBER 3 IS STUCK", {"N": "3"}),
        (
            "a.f",
            "      WRITE(6,10) N\n   10 FORMAT(1X,'LID NUMBER',I4,' IS STUCK')",
            "LID NUMBER   3 IS STUCK",
            {"N": "3"},
        ),
    ],
)
def test_values_are_set_against_their_arguments(find, name, code, message, values):
    assert len(find({name: in_c(code) if name.endswith(("c", "cc")) else code + "\n"}, message)) == 1
    assert dict(find.statements[0].values) == values


@pytest.mark.parametrize(
    "code",
    [
        'error("%s: %s", a, b);',
        'error("%s failed", a);',
        'timer("lift_lid");',
        'return "the hinge is rusty";',
        '// error("lift_lid: %s failed", why);',
    ],
)
def test_what_merely_fits_does_not_win(find, code):
    message = "lift_lid: the hinge is rusty, and so lifting has failed"
    assert find({"a.c": in_c(code)}, message) == []
    assert find({"a.c": in_c(code, 'error("%s: %s, and so lifting has failed", fn, why);')}, message) == ["a.c:7"]


def test_ties_are_settled_or_listed(find):
    named, plain = 'error("%s: the lid is stuck", __func__);', 'info("the lid is stuck");'
    assert find({"a.c": in_c(named, named)}, "error: f1: the lid is stuck") == ["a.c:7"]
    assert find({"a.c": in_c(named, plain)}, "error: the lid is stuck") == ["a.c:7"]
    assert find({"a.c": in_c(plain, plain)}, "the lid is stuck") == ["a.c:3", "a.c:7"]
    assert find({"a.c": in_c(plain, plain.replace("info", "fatal"))}, "fatal: the lid is stuck") == ["a.c:7"]
    files = dict.fromkeys(("startd/a.c", "schedd/a.c", "tests/a.c"), in_c(plain))
    assert find(files, "the lid is stuck", daemon="condor_schedd") == ["schedd/a.c:3"]
    assert find(files, "the lid is stuck") == ["schedd/a.c:3", "startd/a.c:3"]


def test_the_words_of_another_function_or_program_are_not_taken(find):
    files = {"a.c": in_c('error("bad lid %s", name);') + "void shut_it(void) {}\n"}
    assert find(files, "shut_it: bad lid given") == []
    assert find(files, "srun: error: bad lid given") == []
    assert find(files, "my_program: bad lid given") == ["a.c:3"]
    assert find({"a.c": files["a.c"].replace("error(", "sprintf(text, ")}, "shut_it: bad lid given") == ["a.c:3"]


@pytest.mark.parametrize("idle", ['#if 0\nputs("{}");\n#endif', 'if (strcmp(a,\n"{}"))\nreturn;'])
def test_what_is_switched_off_or_compared_prints_nothing(find, idle):
    code = idle.format("the left lid is stuck") + '\nprintf("the %s lid is stuck", side);\n'
    assert find({"a.c": code}, "the left lid is stuck") == ["a.c:4"]


def test_fortrans_stop_and_a_format_in_a_variable(find):
    files = {"a.f90": "write(*,form) 'Number of lids', n, ' per box'\nif (n > 3) error stop 'too many lids'\n"}
    assert find(files, "Number of lids    4 per box") == ["a.f90:1"]
    assert find(files, "ERROR STOP too many lids") == ["a.f90:2"]


def test_a_message_that_several_statements_print_names_none(listing, bundle):
    lines = [f"could not open the {word} file" for word in ("node", "job", "trigger")]
    files = {"slurm-1.out": "\n".join(lines), "src/a.c": in_c(*(f'puts("{line}");' for line in lines))}
    root = bundle(files)
    (message,) = listing("messages", root / "slurm-1.out", "--source", root / "src")
    assert (message["count"], message["source"]) == (3, None)


def test_a_position_in_the_row_goes_first(find):
    plain, wrapper = 'die("the lid is stuck");', 'log("ERROR \\"%s\\" at line %d in file %s", m, l, f);'
    files = {"src/a.cpp": in_c(plain, plain), "src/b.cpp": in_c(plain, wrapper)}
    assert find(files, 'ERROR "the lid is stuck" at line 8 in file /build/src/a.cpp') == ["src/a.cpp:7"]
    assert find(files, "the lid is stuck", header="E0102 10:00:00.0 7 b.cpp:3] ") == ["src/b.cpp:3"]
    assert find(files, 'ERROR "something else" at line 5 in file a.cpp') == ["src/a.cpp:5"]
    assert find.statements[0].is_by_position


def test_a_named_format_leads_to_its_use(find):
    files = {"texts.c": 'char *msg_lid = "lid %d is stuck";\n', "a.c": in_c("sprintf(line, msg_lid, number);")}
    assert find(files, "lid 4 is stuck") == ["a.c:3"]
    assert find.statements[0].values == (("number", "4"),)


def test_many_slots_that_do_not_fit_fail_at_once(find):
    assert find({"a.c": in_c('info("the lid' + " %s," * 40 + ' %d shut");')}, "the lid" + " a," * 200 + " shut") == []


def test_messages_name_their_source_only_where_one_is_given(listing, samples):
    demo, options = samples / "demo", ("--grep", "^step")
    (message,) = listing("messages", demo / "bundle", *options, "--source", demo / "src")
    assert (message["source"], message["source_line"]) == (str(demo / "src/solver/main.c"), 23)
    assert [each["source"] for each in listing("messages", demo, *options)] == [None]
