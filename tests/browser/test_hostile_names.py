"""Names from a real file stay text in every tab."""

from playwright.sync_api import expect

from tests.support import needs
from tests.support.showcase import HOSTILE


def test_in_every_tab_of_the_dwarf_explorer(notebook, tmp_path):
    # No compiler takes these names, so they replace harmless ones of the same length.
    names = {letter * len(name): name for letter, name in zip("QWXZ", HOSTILE, strict=True)}
    kind, first, second, variable = names
    source = f"struct {kind} {{ char {first}; int {second}; }} {variable}; int main(void) {{ return 0; }}"
    needs.run("gcc", "-g", "-xc", "-", "-o", tmp_path / "program", input=source)
    data = (tmp_path / "program").read_bytes()
    for harmless, name in names.items():
        data = data.replace(harmless.encode(), name.encode())
    (tmp_path / "program").write_bytes(data)

    opening = f"import explorer\nview = explorer.DwarfExplorer({str(tmp_path / 'program')!r})"
    with notebook(f"{opening}\nview.show_users({HOSTILE[0]!r})\nview") as nb:
        output, seen = nb.run(0), ""
        tabs = output.get_by_role("tablist").first.get_by_role("tab")
        expect(tabs).to_have_count(10)
        for tab in tabs.all():
            tab.click()
            expect(tab).to_have_attribute("aria-selected", "true")
            seen += output.inner_text()
            assert output.locator("img, mjx-container, u8").count() == 0
        assert [name for name in HOSTILE if name not in seen] == []
