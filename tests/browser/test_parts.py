"""What only a browser shows of the shared parts."""

from playwright.sync_api import expect

from tests.support.showcase import HOSTILE

SHOWCASE = "from tests.support.showcase import Showcase\nw = Showcase({})\nw"


def chosen(output):
    return output.locator('[role="row"][aria-selected="true"]')


def first_cell(output):
    return output.get_by_role("gridcell").first


def test_ten_million_rows_by_keyboard_wheel_and_scrollbar(notebook):
    with notebook(SHOWCASE.format(10_000_000)) as nb:
        output = nb.run(0)
        output.get_by_role("gridcell", name="0xffffffffffffffff").click()
        for key in ("d", "d", "ArrowDown", "ArrowDown"):
            nb.page.keyboard.press(key)
        expect(chosen(output)).to_contain_text("0xfffffffffffffffd")
        nb.page.mouse.wheel(0, 66)
        expect(first_cell(output)).to_have_text("3")
        nb.page.keyboard.press("End")
        expect(chosen(output)).to_contain_text("9999999")
        output.get_by_role("grid").evaluate("grid => { grid.scrollTop = 0 }")
        expect(first_cell(output)).to_have_text("0")
        output.get_by_role("grid").evaluate("grid => { grid.scrollTop = grid.scrollHeight }")
        expect(output.get_by_role("row").last).to_contain_text("9999999")


def test_names_stay_text_and_code_is_copied(notebook):
    with notebook(SHOWCASE.format(100)) as nb:
        nb.page.context.grant_permissions(["clipboard-read"])
        output = nb.run(0)
        for name in HOSTILE:
            expect(output.get_by_role("gridcell", name=name, exact=True).first).to_have_text(name)
        output.get_by_label("Filter").fill("number < 3")
        expect(output).to_contain_text("3 of 100 rows")
        output.get_by_role("button", name="Export").click()
        output.get_by_role("menuitem", name="Copy as code").click()
        assert nb.page.evaluate("navigator.clipboard.readText()").endswith(
            ".loc[lambda t: (t['number'] < 3)]"
        )
        output.get_by_role("tab", name="Steps").click()
        expect(output.get_by_role("group", name="Source")).to_contain_text(HOSTILE[0])
        assert output.locator("img, mjx-container").count() == 0


def test_a_menu_follows_the_page_and_closes_on_a_second_click(notebook):
    with notebook(SHOWCASE.format(100), "\n" * 200) as nb:
        output = nb.run(0)
        button, menu = output.get_by_role("button", name="Export"), output.get_by_role("menu")
        button.click()
        expect(menu).to_be_visible()
        before = menu.bounding_box()["y"]
        nb.page.mouse.wheel(0, 100)
        nb.page.wait_for_timeout(500)
        assert button.bounding_box()["y"] < menu.bounding_box()["y"] < before - 50
        button.click()
        nb.page.wait_for_timeout(500)
        expect(menu).to_be_hidden()


def test_a_link_moves_the_keyboard_into_the_tree_and_play_steps_on(notebook):
    with notebook(SHOWCASE.format(100)) as nb:
        output = nb.run(0)
        first_cell(output).click()
        output.get_by_role("link", name="to node 4321").press("Enter")
        expect(chosen(output)).to_have_text("n4321")
        for key in ("ArrowLeft", "ArrowLeft"):
            nb.page.keyboard.press(key)
        expect(chosen(output)).to_have_text("n432")
        expect(chosen(output)).to_have_attribute("aria-expanded", "false")
        output.get_by_role("tab", name="Steps").click()
        output.get_by_role("button", name="Play").click()
        expect(output).to_contain_text("Read word 2.")


def test_input_past_the_size_of_one_message(notebook, tmp_path):
    (tmp_path / "big.bin").write_bytes(bytes(25_000_000))
    with notebook(SHOWCASE.format(100)) as nb:
        output = nb.run(0)
        output.get_by_label("File to upload").set_input_files(tmp_path / "big.bin")
        expect(output).to_contain_text("big.bin has 25000000 bytes")
        output.get_by_role("button", name="Paste").click()
        text = "('x'.repeat(9999) + '\\n').repeat(1200)"
        paste = f"area => {{ area.value = {text}; area.dispatchEvent(new Event('input')) }}"
        output.get_by_role("textbox", name="Paste").evaluate(paste)
        expect(output).to_contain_text("12000000 characters")
        output.get_by_role("textbox", name="Paste").fill("what?")
        expect(output.get_by_role("alert").filter(has_text="line 1: a question mark")).to_be_visible()
        expect(output).not_to_contain_text("12000000 characters")


def test_a_second_view_and_a_reloaded_page_show_the_present_state(notebook):
    with notebook(SHOWCASE.format(1000), "w") as nb:
        first = nb.run(0)
        first.get_by_label("Filter").fill("number >= 500")
        expect(first_cell(first)).to_have_text("500")
        second = nb.run(1)
        expect(first_cell(second)).to_have_text("500")
        second.get_by_label("Filter").fill("number >= 700")
        expect(first.get_by_label("Filter")).to_have_value("number >= 700")
        nb.command("docmanager:save")
        nb.page.reload()
        nb.wait_until_ready()
        expect(first_cell(first)).to_have_text("700")
        first.get_by_role("button", name="Clear").click()
        expect(first_cell(second)).to_have_text("0")


def test_a_busy_kernel_keeps_the_rows_and_a_restarted_one_is_explained(notebook):
    wait = "import os, time\nprint('busy')\nwhile not os.path.exists('go-on'): time.sleep(0.05)"
    with notebook(SHOWCASE.format(1000), wait) as nb:
        output = nb.run(0)
        first_cell(output).click()
        expect(nb.run(1, wait=False)).to_contain_text("busy")
        output.get_by_role("grid").press("End")
        expect(output.get_by_role("status")).to_contain_text("Waiting for the kernel")
        expect(first_cell(output)).to_have_text("0")
        (nb.folder / "go-on").touch()
        expect(chosen(output)).to_contain_text("999")
        expect(output.get_by_role("status")).to_be_hidden()
        nb.page.evaluate("() => jupyterapp.shell.currentWidget.sessionContext.restartKernel()")
        nb.wait_until_ready()
        output.get_by_role("grid").press("Home")
        expect(output.get_by_role("status")).to_contain_text("run this cell again")
        expect(first_cell(nb.run(0))).to_have_text("0")
