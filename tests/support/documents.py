"""Real PDF, PostScript and DOCX files, made small."""

import subprocess
from io import BytesIO
from zipfile import ZIP_DEFLATED, ZipFile

from tests.support.programs import require

WORD = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'


def placed(page):
    """A page is a list of lines. A line is its text, or (text, x, y, size); "" leaves a gap."""
    for index, line in enumerate(page):
        text, x, y, size = (line, 72, 700 - 14 * index, 12) if isinstance(line, str) else line
        if text:
            yield text.replace("(", r"\(").replace(")", r"\)"), x, y, size


def postscript(*pages):
    program = ["%!PS-Adobe-3.0"]
    for page in pages:
        for text, x, y, size in placed(page):
            program.append(f"/Times-Roman {size} selectfont {x} {y} moveto ({text}) show")
        program.append("showpage")
    return "\n".join(program).encode("latin-1")


def distilled(program, *options):
    command = [require("gs", "ghostscript"), "-q", "-sDEVICE=pdfwrite", *options, "-o", "-", "-"]
    return subprocess.run(command, input=program, capture_output=True, check=True).stdout


def pdf(*pages):
    kids = " ".join(f"{4 + 2 * index} 0 R" for index in range(len(pages)))
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        f"<</Type/Pages/Count {len(pages)}/Kids[{kids}]/MediaBox[0 0 612 792]>>",
        "<</Type/Font/Subtype/Type1/BaseFont/Times-Roman>>",
    ]
    for page in pages:
        drawing = "\n".join(
            f"BT /F {size} Tf {x} {y} Td ({text}) Tj ET" for text, x, y, size in placed(page)
        )
        resources = "/Resources<</Font<</F 3 0 R>>>>"
        objects.append(f"<</Type/Page/Parent 2 0 R{resources}/Contents {len(objects) + 2} 0 R>>")
        objects.append(f"<</Length {len(drawing)}>>\nstream\n{drawing}\nendstream")
    body, table = "%PDF-1.4\n", f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for number, source in enumerate(objects, 1):
        table += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{source}\nendobj\n"
    trailer = f"trailer\n<</Size {len(objects) + 1}/Root 1 0 R>>\nstartxref\n{len(body)}\n%%EOF"
    return (body + table + trailer).encode("latin-1")


def docx(body, parts=None):
    files = {"word/document.xml": f"<w:document {WORD}><w:body>{body}</w:body></w:document>"}
    packed = BytesIO()
    with ZipFile(packed, "w", ZIP_DEFLATED) as archive:
        for name, content in {**files, **(parts or {})}.items():
            archive.writestr(name, content)
    return packed.getvalue()
