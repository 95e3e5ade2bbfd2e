"""A hostile web on loopback: each case is a page of a `Website`, with the cause it must end in."""

import ssl
import struct
import tempfile
import time
import zlib
from datetime import UTC, datetime
from functools import cache
from io import BytesIO
from ipaddress import ip_address
from typing import NamedTuple
from urllib.parse import urlsplit
from zipfile import ZIP_DEFLATED, ZipFile

import brotli
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from tests.support.website import Reply

MB = 2**20
OK = b"HTTP/1.1 200 OK\r\n"
ENTITIES = '<!ENTITY e0 "ha">' + "".join(
    f'<!ENTITY e{level} "{f"&e{level - 1};" * 10}">' for level in range(1, 11)
)


class Case(NamedTuple):
    page: object
    cause: str


def raw(start, repeated=b"", pause=0):
    """Bytes as they are, and then others without end."""

    def page(_, handler):
        handler.wfile.write(start)
        while repeated:
            handler.wfile.write(repeated)
            time.sleep(pause)

    return page


@cache
def deflated(megabytes):
    """A raw stream of spaces. A fully flushed block can be repeated, which is quick to make."""
    packer = zlib.compressobj(9, wbits=-15)
    block = packer.compress(b" " * MB) + packer.flush(zlib.Z_FULL_FLUSH)
    return block * megabytes + packer.flush()


def gzipped(megabytes):
    return b"\x1f\x8b\x08" + bytes(7) + deflated(megabytes) + bytes(8)


def encoded(body, encoding):
    return Reply(body, headers={"Content-Encoding": encoding})


def entity_bomb(root, inner):
    source = f'<?xml version="1.0"?><!DOCTYPE {root} [{ENTITIES}]><{root}>{inner}</{root}>'
    return Reply(source, content_type="application/xml")


def docx_bomb(stated_size):
    """A gigabyte of text in a megabyte, whatever size its directory states."""
    packed = BytesIO()
    with ZipFile(packed, "w") as archive:
        archive.writestr("word/document.xml", deflated(1024))
        member = archive.filelist[0]
        member.compress_type, member.file_size = ZIP_DEFLATED, stated_size
    return packed.getvalue()


def png(side):
    """Its header, and the start of its pixels."""
    chunks = [b"IHDR" + struct.pack(">IIBBBBB", side, side, 8, 6, 0, 0, 0)]
    chunks += [b"IDAT\x78\xda" + deflated(1024), b"IEND"]
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(each) - 4) + each + struct.pack(">I", zlib.crc32(each))
        for each in chunks
    )


def secure_with_own_certificate(site):
    """Gives the certificate."""
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name.from_rfc4514_string("CN=test")
    start, end = datetime(2020, 1, 1, tzinfo=UTC), datetime(2099, 1, 1, tzinfo=UTC)
    certificate = x509.CertificateBuilder(name, name, key.public_key(), 1, start, end)
    address = x509.IPAddress(ip_address(urlsplit(site.origin).hostname))
    certificate = certificate.add_extension(x509.SubjectAlternativeName([address]), False)
    pem, plain = serialization.Encoding.PEM, serialization.NoEncryption()
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    with tempfile.NamedTemporaryFile(buffering=0) as file:
        file.write(signed := certificate.sign(key, hashes.SHA256()).public_bytes(pem))
        file.write(key.private_bytes(pem, serialization.PrivateFormat.PKCS8, plain))
        context.load_cert_chain(file.name)
    site.secure(context)
    return signed


def pages(forbidden_url):
    """By path. `forbidden_url` is on a server of ours outside the allowed networks."""
    unpacked = "larger than 32 MB when unpacked"
    links = "".join(f"<a href=/{number}>x</a>" for number in range(1_000_000))
    feed = "<channel><item><title>&e10;</title></item></channel>"
    opml = '<body><outline text="&e10;" xmlUrl="/feed"/></body>'
    return {
        "/endless": Case(raw(OK + b"\r\n", b"<p>more</p>" * 6000), "larger than 32 MB"),
        "/trickle": Case(raw(OK + b"\r\n", b"x", pause=1), "it came too slowly"),
        "/gzip": Case(encoded(gzipped(1024), "gzip"), unpacked),
        "/deflate": Case(encoded(deflated(1024), "deflate"), unpacked),
        "/brotli": Case(encoded(brotli.compress(b" " * 64 * MB, quality=1), "br"), unpacked),
        "/loop": Case(Reply(status=302, headers={"Location": "/loop"}), "it redirects in a loop"),
        "/inward": Case(
            Reply(status=302, headers={"Location": forbidden_url}), "a loopback address"
        ),
        "/deep": Case("<html>" + "<div>" * 100_000 + "Price: $1", "nested more than"),
        "/links": Case("<html>" + links, "more than 1,000,000 tags"),
        "/line": Case(Reply(b"word " * 10 * MB, content_type="text/plain"), "larger than 32 MB"),
        "/zeros": Case(Reply(bytes(100_000)), "it is binary data"),
        "/feed": Case(entity_bomb("rss", feed), "XML entities"),
        "/opml": Case(entity_bomb("opml", opml), "XML entities"),
        "/bomb.docx": Case(Reply(docx_bomb(1024 * MB)), "it unpacks to more than"),
        "/liar.docx": Case(Reply(docx_bomb(1000)), "it is a broken DOCX file"),
        "/image-as-html": Case(Reply(png(50_000)), "it is an image"),
    }


def sitemaps():
    return {
        "/entities.xml": Case(entity_bomb("urlset", "<url><loc>&e10;</loc></url>"), "XML entities"),
        "/bomb.xml.gz": Case(Reply(gzipped(1024)), "larger than 50 MB"),
    }
