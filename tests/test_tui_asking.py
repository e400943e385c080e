"""The screens of messages, leads, statements and queries."""

from pilot import opened

from tracelens.options import Selection


async def test_a_lead_is_under_the_story_and_leads_to_its_row(samples):
    async with opened(samples / "worked-yesterday") as tui:
        await tui.wait_for("lead: above the high mark")
        await tui.press("F", "G", "enter")
        assert "above the high mark" in tui.cursor_line


async def test_one_key_leaves_what_is_new_and_brings_all_back(samples):
    async with opened(samples / "worked-yesterday", size=(120, 30)) as tui:
        await tui.press("r")
        assert ("above the high mark" in tui.text, "in use" in tui.text, "2 events" in tui.text) == (True, False, True)
        await tui.press("r")
        assert "115 events" in tui.text


async def test_messages_are_sorted_hidden_and_shown(samples):
    async with opened(samples / "worked-yesterday") as tui:
        await tui.press("P")
        assert ("16 messages in 167 rows" in tui.lines[0], "run-parts" in tui.lines[2]) == (True, True)
        await tui.press("x")
        assert ("15 messages" in tui.lines[0], "in use" in tui.lines[2]) == (True, True)
        await tui.press("enter")
        assert "52 events" in tui.lines[0]
        await tui.press("P", "r")
        assert ("15 messages" in tui.lines[0], tui.lines[2].split()[0]) == (True, "1")
        await tui.press("q", "q")
        assert "61 events" in tui.lines[0]


async def test_a_baseline_opens_on_the_comparison(samples):
    async with opened(samples / "worked-yesterday", baseline_job="811", selection=Selection(job="812")) as tui:
        await tui.wait_for("than in the good run: 2 messages")
        await tui.press("d")
        assert "bad:   Loading openmpi/5.0.3" in tui.text


async def test_a_rows_statement_opens_with_its_values(bundle):
    line = '\tif (n > most)\n\t\terror("the lid [b]%s[/b] has %d dents", name, n);\n'
    source = bundle({"a.c": f"void f(void)\n{{\n{line}}}\n", "b.c": f"void g(void)\n{{\n{line}}}\n"})
    records = "[2024-01-02T10:00:00] nothing prints this\n[2024-01-02T10:00:01] error: the lid [b]top[/b] has 3 dents\n"
    async with opened(bundle({"slurmd.log": records})) as tui:
        await tui.press("G")
        await tui.enter("K", str(source))
        await tui.wait_for("if (n > most)")
        assert all(each in tui.text for each in ("1 of 2 that fit", "name = top", "n    = 3", "[b]top[/b]", "a.c:4"))
        await tui.press("]")
        assert "These fit as well: a.c:4" in tui.text
        await tui.press("q", "u", "g", "K")
        assert "No statement in the source fits" in tui.text


async def test_a_querys_result_leads_to_its_row(samples):
    async with opened(samples / "worked-yesterday") as tui:
        await tui.enter(";", "select nothing from events")
        assert ('"nothing" not found' in tui.lines[-2], tui.lines[-1].split()[:2]) == (True, ["sql:", "select"])
        await tui.press("escape")
        await tui.enter(";", "select host, count(*) from events group by 1 order by 2 desc")
        assert tui.lines[2].split() == ["1", "node07", "54"]
        await tui.press("enter")
        assert "select its file and line" in tui.text
        await tui.enter(";", "select file, line, message from events where message like '96%'")
        await tui.press("enter")
        assert "96% of" in tui.cursor_line


async def test_rows_that_differ_in_a_path_fold_and_a_status_does_not(bundle):
    messages = [*(f"removed /scratch/{name}" for name in "abcde"), *(f"left with status {each}" for each in "00010")]
    async with opened(bundle({"slurmd.log": "".join(f"[2024-01-02T10:00:00] {each}\n" for each in messages)})) as tui:
        await tui.press("g")
        assert "×5 removed /scratch/a…/scratch/e" in tui.cursor_line
        assert tui.text.count("left with status") == 5
