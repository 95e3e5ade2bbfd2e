"""Gathers a page's pieces of text, in reading order, into blocks."""

from bisect import bisect_right
from itertools import pairwise

from crawling.translators.cleaning import BLANK_LINE, clean
from search.documents import CELL_EDGE, Block, BlockKind

_SENTENCE_ENDS = tuple(".!?。！？")
_LONG_CELL = 300


class Flow:
    """Append to `pieces`, and `cut` wherever a block ends. A position counts the cuts so far."""

    def __init__(self) -> None:
        self.pieces: list[str] = []  # of the unfinished block
        self.blocks: list[Block] = []
        self.positions: list[int] = []  # of each block
        self.position = 0
        self.kind: BlockKind = "text"
        self.chrome = False
        self._line_break = (-1, 0)  # the position and piece of the last one
        self._term = -1  # the number of blocks when a `dt` last ended
        self._joining = False
        self._rows: list[list[int]] = []  # for each open row, the first block of each cell

    def block_at(self, position: int) -> int:
        """The block that holds this position, or the last one before it."""
        return bisect_right(self.positions, position) - 1

    def text_from(self, block: int) -> tuple[int, str]:
        """Where that block starts, and the first words from there on."""
        texts = [each.text for each in self.blocks[block : block + 5]]
        position = self.positions[block] if texts else self.position
        return position, " ".join([*texts, "".join(self.pieces[:100])])

    def cut(self) -> None:
        source = "".join(self.pieces)
        self.pieces.clear()
        for part in BLANK_LINE.split(source) if self.kind == "code" else (source,):
            if not (part and (text := clean(part))):
                continue
            if self._joining:
                self._joining = False
                term = self.blocks[-1]
                self.blocks[-1] = Block(f"{term.text} {text}", term.kind, term.chrome)
            else:
                # Twice as quick as calling Block.
                self.blocks.append(tuple.__new__(Block, (text, self.kind, self.chrome, "")))
                self.positions.append(self.position)
        self.position += 1

    def break_line(self) -> None:
        """As in plain text, one line break is a space and two end the block."""
        position, piece = self._line_break
        if position == self.position and "".join(self.pieces[piece:]).isspace():
            self.cut()
        self._line_break = self.position, len(self.pieces)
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
            del self.positions[edges[0] + 1 :]
            self._term = -1


def join_cells(cells: list[list[Block]]) -> Block | None:
    """One block for a row of data; None where the table only lays out what its cells hold."""
    if not cells or (len(cells) == 1 and (len(cells[0]) > 1 or cells[0][0].kind == "heading")):
        return None
    chrome = cells[0][0].chrome
    texts = []
    for cell in cells:
        if cell[0].chrome != chrome or (len(cell) > 1 and _is_layout(cell)):
            return None
        texts.append(cell[0].text if len(cell) == 1 else " ".join([block.text for block in cell]))
    return Block(CELL_EDGE.join(texts), "row", chrome)


def _is_layout(cell: list[Block]) -> bool:
    return (
        any(block.kind in ("heading", "row") for block in cell)
        or sum(block.text.endswith(_SENTENCE_ENDS) for block in cell) > 1
        or sum(len(block.text) for block in cell) > _LONG_CELL
    )
