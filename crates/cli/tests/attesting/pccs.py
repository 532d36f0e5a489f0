"""A stand-in for Intel's PCCS, API version 4, on a loopback port that it prints.

It serves the collateral in the file COLLATERAL, read anew for each request, over HTTPS with
CERTIFICATE and KEY. While that file is absent it is out of service. The file's `update` says
which edition it has, by default the standard one. With `like_intel` it has no `rootcacrl`, and
serves that list at `/root.der`.
"""

import json
import ssl
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, quote, urlsplit

COLLATERAL, CERTIFICATE, KEY = sys.argv[1:]


def answer(path, query, held):
    """The body, and the header with its issuer's chain; None if there is no such thing."""

    def document(name, field, header):
        signature = held[field + "_signature"]
        body = f'{{"{name}":{held[field]},"signature":"{signature}"}}'
        return body.encode(), {header: held[field + "_issuer_chain"]}

    is_edition = query.get("update", "standard") == held.get("update", "standard")
    if path in ("tcb", "qe/identity") and not is_edition:
        return None
    if path == "/root.der":
        return bytes.fromhex(held["root_ca_crl"]), {}
    fmspc = json.loads(held["tcb_info"])["fmspc"]
    if path == "tcb" and query.get("fmspc", "").upper() == fmspc.upper():
        return document("tcbInfo", "tcb_info", "TCB-Info-Issuer-Chain")
    if path == "qe/identity":
        return document("enclaveIdentity", "qe_identity", "SGX-Enclave-Identity-Issuer-Chain")
    if path == "pckcrl" and query.get("ca") == held.get("ca", "processor"):
        as_der = query.get("encoding") == "der"
        body = bytes.fromhex(held["pck_crl"]) if as_der else held["pck_crl"].encode()
        return body, {"SGX-PCK-CRL-Issuer-Chain": held["pck_crl_issuer_chain"]}
    if path == "rootcacrl" and not held.get("like_intel"):
        return held["root_ca_crl"].encode(), {}
    return None


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url = urlsplit(self.path)
        if not Path(COLLATERAL).exists():
            return self.send_error(503)
        held = json.loads(Path(COLLATERAL).read_text())
        path = url.path.removeprefix("/sgx/certification/v4/")
        found = answer(path, dict(parse_qsl(url.query)), held)
        if not found:
            return self.send_error(404)
        body, headers = found
        self.send_response(200)
        for name, value in headers.items():
            self.send_header(name, quote(value, safe=""))
        self.send_header("Content-Length", len(body))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


server = HTTPServer(("127.0.0.1", 0), Handler)
context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
context.load_cert_chain(CERTIFICATE, KEY)
server.socket = context.wrap_socket(server.socket, server_side=True)
print(f"127.0.0.1:{server.server_port}", flush=True)
server.serve_forever()
