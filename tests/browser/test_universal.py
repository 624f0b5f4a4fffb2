from playwright.sync_api import expect

from tests.binary.builds import built


def test_choosing_a_slice_of_a_universal_program(notebook):
    with notebook(f"import explorer\nexplorer.explore({str(built('universal/shop'))!r})") as nb:
        output = nb.run(0)
        output.get_by_role("tab", name="File", exact=True).click()
        for arch in ("x86_64", "arm64"):
            output.get_by_label("Slice").select_option(label=arch)
            expect(output).to_contain_text(f"Mach-O executable for {arch}")
        expect(output).to_contain_text("__DATA_CONST")
