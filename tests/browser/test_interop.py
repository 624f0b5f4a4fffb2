from playwright.sync_api import expect

OPEN_LAYOUT = """import explorer
w = explorer.DwarfExplorer(explorer.samples.path("interop/shapes.o"))
w.show_layout("shape")
w"""


def test_from_a_struct_in_an_elf_file_to_a_stepped_read(notebook):
    with notebook(OPEN_LAYOUT) as nb:
        output = nb.run(0)
        output.get_by_role("button", name="Open as a foreign read").click()
        output.get_by_label("Foreign object").fill("{'pts': [{'x': 1, 'y': 2}, {'x': -3, 'y': 4}]}")
        output.get_by_title("Load at offset 24: ok").click()
        expect(output).to_contain_text(".pts[1].x gives -3")
        output.get_by_role("combobox", name="Load").select_option(label="i64")
        expect(output).to_contain_text("Wide load of a narrow member")
        for sentence in (
            "holds offset 24 is pts",
            "Read .pts from the foreign object",
            "8 ÷ 8 gives index 1",
        ):
            output.get_by_role("button", name="Next", exact=True).click()
            expect(output).to_contain_text(sentence)


def test_a_value_stays_text_and_is_never_run(notebook):
    with notebook("import explorer\nexplorer.ForeignReadExplorer([0], None, 0, 'pointer')") as nb:
        output = nb.run(0)
        output.get_by_label("Foreign object").fill("['<img onerror=f()>$a$b']")
        expect(output).to_contain_text("gives pointer to '<img onerror=f()>$a$b'")
        expect(output.locator("img")).to_have_count(0)
        output.get_by_label("Foreign object").fill("[open('ran', 'w')]")
        expect(output).to_contain_text("is not a literal")
        assert not (nb.folder / "ran").exists()


def test_a_read_by_keyboard_alone(notebook):
    with notebook("import explorer\nexplorer.ForeignReadExplorer()") as nb:
        output, keys = nb.run(0), nb.page.keyboard
        output.get_by_label("File", exact=True).focus()
        nb.tab_to(output.get_by_role("combobox", name="Load"))
        keys.press("ArrowUp")
        expect(output).to_contain_text(".raw[4] gives 3597")
        expect(output).not_to_contain_text("Zero fill:")
        nb.tab_to(output.get_by_role("grid", name="Outcomes"))
        keys.press("Home")
        expect(output).to_contain_text(".tag gives 1")
