"""How a heap block and a fault read in a sentence."""

from explorer.wasm import Trace
from explorer.widgets.parts import Content, Piece, Record, hex_text, plural, records_of
from explorer.widgets.wasm.page import Page


def block_text(page: Page, block: Record) -> Content:
    said = [f"{plural(block['byte_size'], 'byte')} at {hex_text(block['address'])}, allocated at "]
    freed: Content = (
        [", freed at ", _call(page, block["freed"], block["freed_source"])]
        if block["freed"] is not None
        else ""
    )
    return [said, _call(page, block.id, block["allocated_source"]), freed]


def block_facts(page: Page, address: int, event: int, memory: int) -> dict[str, Content]:
    """Return the block that holds an address after an event, and the one that held it before."""
    blocks = records_of(page.host.trace.blocks_at(address, event).tail(2)) if not memory else []
    facts: dict[str, Content] = {}
    if blocks:
        last = blocks[-1]
        facts["block" if last["is_live"] else "freed block"] = [
            f"byte {last['offset']} of ",
            block_text(page, last),
        ]
    if len(blocks) > 1 and blocks[-1]["is_live"]:
        facts["block before"] = block_text(page, blocks[0])
    return facts


def fault_text(page: Page, event: int) -> Content:
    trace: Trace = page.host.trace
    for fault in records_of(trace.fault_at(event)):
        blocks = trace.allocations
        if fault["block"] is None:
            return Piece(fault["fault"], "error")
        reuse = f", and reused at {fault['reused_source']}" if fault["reused_source"] else ""
        block = block_text(page, records_of(blocks.loc[[fault["block"]]])[0])
        return [Piece(fault["fault"], "error"), ". The block: ", block, reuse]
    return ""


def _call(page: Page, event: int, source: str | None) -> Piece:
    return page.link(event, source or "")
