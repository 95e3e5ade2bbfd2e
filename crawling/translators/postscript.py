"""PostScript, which is a program: Ghostscript runs it in safe mode, and we read the PDF."""

import shutil
import subprocess
import tempfile
from dataclasses import replace
from pathlib import Path

from crawling.translators import pdf
from crawling.translators.errors import UnreadableError
from search.documents import Document

_OPTIONS = ("-dSAFER", "-dBATCH", "-dNOPAUSE", "-q", "-sDEVICE=pdfwrite", "-dFILTERIMAGE")


def read(body: bytes, url: str) -> Document:
    program = shutil.which("gs")
    if not program:
        raise UnreadableError(
            "it is PostScript, which needs Ghostscript "
            "(apt-get install ghostscript, or brew install ghostscript)"
        )
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "in.ps").write_bytes(body)
        result = subprocess.run(
            [program, *_OPTIONS, "-sOutputFile=out.pdf", "in.ps"],
            cwd=folder,
            # Safe mode still lets a program read the environment and the temporary folder.
            env={"TMPDIR": folder},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            check=False,
        )
        if result.returncode != 0:
            raise UnreadableError("it is PostScript that is broken, or that safe mode forbids")
        return replace(pdf.read(Path(folder, "out.pdf").read_bytes(), url), kind="postscript")
