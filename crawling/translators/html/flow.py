"""Gathers a page's pieces of text, in reading order, into blocks."""

from bisect import bisect_right
from itertools import pairwise

from crawling.translators.cleaning import BLANK_LINE, clean
from search.documents import CELL_EDGE, Block, BlockKind

_SENTENCE_ENDS = tuple(".!?。！？")
_LONG_CELL = 300


class Flow:
    """Append to `pieces`, and `cut` wherever a block ends. A position is an index of `pieces`."""

    def __init__(self) -> None:
        self.pieces: list[str] = []
        self.blocks: list[Block] = []
        self.kind: BlockKind = "text"
        self.chrome = False
        self._starts: list[int] = []  # the position of each block
        self._open = 0  # where the unfinished block starts
        self._line_break = -1
        self._term = -1  # the number of blocks when a `dt` or its one-block `dd` last ended
        self._joining = False
        self._rows: list[list[int]] = []  # for each open row, the first block of each cell

    def block_at(self, position: int) -> int:
        """The block that holds this position, or the last one before it."""
        return bisect_right(self._starts, position) - 1

    def cut(self) -> None:
        pieces, start = self.pieces, self._open
        if start == len(pieces):
            return
        text = "".join(pieces[start:])
        if not text.isspace():
            for part in BLANK_LINE.split(text) if self.kind == "code" else (text,):
                if cleaned := clean(part):
                    self._add(cleaned, start)
            pieces.append(" ")  # for the text of a link that spans blocks
        self._open = len(pieces)

    def _add(self, text: str, start: int) -> None:
        if self._joining:
            self._joining = False
            term = self.blocks[-1]
            self.blocks[-1] = term._replace(text=f"{term.text} {text}")
        else:
            self.blocks.append(Block(text, self.kind, self.chrome))
            self._starts.append(start)

    def break_line(self) -> None:
        """As in plain text, one line break is a space and two end the block."""
        if self._line_break >= self._open and "".join(self.pieces[self._line_break :]).isspace():
            self.cut()
        self._line_break = len(self.pieces)
        self.pieces.append("\n")

    def end_term(self, first_block: int) -> None:
        self._term = len(self.blocks) if len(self.blocks) > first_block else -1

    def start_definition(self) -> None:
        self._joining = self._term == len(self.blocks) and len(self.blocks[-1].text) < _LONG_CELL

    def end_definition(self) -> None:
        self._joining = False

    def end_list(self) -> None:
        self._term = -1

    def start_row(self) -> None:
        self._joining = False
        self._rows.append([])

    def start_cell(self) -> None:
        if self._rows:
            self._rows[-1].append(len(self.blocks))

    def end_row(self) -> None:
        edges = [*self._rows.pop(), len(self.blocks)]
        if edges[-1] - edges[0] > 20 * len(edges):
            return
        cells = [self.blocks[start:end] for start, end in pairwise(edges) if start < end]
        if row := join_cells(cells):
            self.blocks[edges[0] :] = [row]
            del self._starts[edges[0] + 1 :]
            self._term = -1


def join_cells(cells: list[list[Block]]) -> Block | None:
    """One block for a row of data; None where the table only lays out what its cells hold."""
    if not cells or any(map(_is_layout, cells)):
        return None
    if len(cells) == 1 and (len(cells[0]) > 1 or cells[0][0].kind == "heading"):
        return None
    chrome = cells[0][0].chrome
    if any(cell[0].chrome != chrome for cell in cells):
        return None
    texts = [" ".join([block.text for block in cell]) for cell in cells]
    return Block(CELL_EDGE.join(texts), "row", chrome)


def _is_layout(cell: list[Block]) -> bool:
    if len(cell) == 1:
        return False
    return (
        any(block.kind in ("heading", "row") for block in cell)
        or sum(block.text.endswith(_SENTENCE_ENDS) for block in cell) > 1
        or sum(len(block.text) for block in cell) > _LONG_CELL
    )
