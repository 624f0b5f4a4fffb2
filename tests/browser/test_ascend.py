from playwright.sync_api import expect

from tests.ascend.inputs import CASES, SAMPLE


def test_classifying_words(notebook):
    with notebook("import explorer\nw = explorer.AscendExplorer(); w", "print(w.frame.name.tolist())") as nb:
        output = nb.run(0)
        rows = output.get_by_role("grid", name="Instructions").get_by_role("row")
        paste = output.get_by_role("textbox", name="Paste")
        paste.fill("4020000D 0x07260650")
        expect(rows.nth(2)).to_contain_text("SIMT_CALL_IND")
        paste.press_sequentially(" 41600000")
        expect(rows.nth(3)).to_contain_text("END")
        output.get_by_role("combobox", name="Instruction set").select_option(label="scalar")
        expect(rows.nth(2)).to_contain_text("≠ call, 8")
        rows.nth(1).click()
        expect(output).to_contain_text("mask fffe0000 value 40200000")
        expect(nb.run(1)).to_contain_text("['JUMPCI', 'MOVI', 'END']")


def test_the_widest_words_fit(notebook):
    with notebook("import explorer\nexplorer.AscendExplorer('41260000 15400000 00ae001c ' * 9)") as nb:
        output = nb.run(0)
        grid = output.get_by_role("grid", name="Instructions")
        for width in (1400, 900):
            nb.page.set_viewport_size({"width": width, "height": 1200})
            expect(grid.get_by_text("≠ other, 4").first).to_be_in_viewport(ratio=1)


def test_from_an_error_report_to_the_code(notebook):
    with notebook("import explorer\nexplorer.AscendExplorer()") as nb:
        output = nb.run(0)
        output.get_by_role("button", name="Samples").click()
        output.get_by_text("That kernel, with an error report").click()
        expect(output).to_contain_text("the address that the failing unit recorded")
        output.get_by_text("0x4c", exact=True).last.click()
        expect(output.locator('[role="row"][aria-selected="true"]')).to_contain_text("0x4c")
        expect(output.locator(".lx-arrows .lx-backward").first).to_be_attached()


def test_from_a_report_alone_to_the_failing_instruction(notebook):
    with notebook("import explorer\nexplorer.AscendExplorer()") as nb:
        output = nb.run(0)
        output.get_by_role("textbox", name="Paste").fill((CASES / "mte-line-from-current.txt").read_text())
        expect(output).to_contain_text("the mte unit failed at offset 0x34")
        expect(output).to_contain_text("it read an address that is not mapped")
        path = output.get_by_role("textbox", name="File")
        path.fill(str(SAMPLE))
        path.press("Enter")
        expect(output).to_contain_text("failed at 0x4c (CopyIn at gather.cpp:21)")
        output.locator(".lx-facts").get_by_text("0x4c", exact=True).click()
        expect(output.locator('[role="row"][aria-selected="true"]').first).to_contain_text("0x4c")


def test_following_a_jump_by_keyboard(notebook):
    dump = "0x10: 0x07000000 0x40200002 0x41400000 0x41600000"
    with notebook(f"import explorer\nexplorer.AscendExplorer({dump!r})") as nb:
        output = nb.run(0)
        chosen = output.locator('[role="row"][aria-selected="true"]')
        output.get_by_role("grid", name="Instructions").focus()
        nb.page.keyboard.press("ArrowDown")
        expect(chosen).to_contain_text("JUMPCI")
        output.locator(".lx-facts").get_by_text("0x1c").press("Enter")
        expect(chosen).to_contain_text("END")


def test_names_stay_text(notebook):
    cell = """import explorer
from tests.ascend.inputs import END, code, elf
explorer.AscendExplorer(elf(code(END), [("<img src=x onerror=alert(1)>$a$b", 0, 4)]))"""
    with notebook(cell) as nb:
        output = nb.run(0)
        for tab in ("Functions", "Mix", "Instructions"):
            output.get_by_role("tab", name=tab).click()
            expect(output.get_by_role("tab", name=tab)).to_have_attribute("aria-selected", "true")
            expect(output.get_by_role("tabpanel")).to_contain_text("<img src=x onerror=alert(1)>$a$b")
            expect(output.locator("img")).to_have_count(0)


def test_another_chip_and_a_paste_with_two_readings(notebook):
    with notebook("import explorer\nexplorer.AscendExplorer()") as nb:
        output = nb.run(0)
        rows = output.get_by_role("grid", name="Instructions").get_by_role("row")
        output.get_by_role("combobox", name="Chip").select_option(label="910B")
        expect(rows.nth(6)).to_contain_text("(too wide)")
        rows.nth(6).click()
        expect(output).to_contain_text("longer than the 4 bytes")
        output.get_by_role("textbox", name="Paste").fill("word\n20971520")
        expect(rows).to_have_count(0)
        output.get_by_text("Decimal", exact=True).click()
        expect(rows.nth(1)).to_contain_text("01400000")
