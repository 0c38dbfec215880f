"""A small S3 and HTTP server on loopback that can be told to fail, and real file servers."""

import contextlib
import getpass
import hashlib
import http.server
import os
import socket
import ssl
import subprocess
import sys
import threading
import time
from urllib.parse import parse_qsl, quote, quote_plus, unquote, urlsplit
from xml.sax.saxutils import escape

from support.runner import ROOT

KEY_ID, SECRET, PASSWORD = "tester", "hunter2/s3+cret", "hunter2/p@ss"
PAGE_KEYS = 3


def isolate(samovar):
    """No credentials, agent or proxy of the developer's takes part."""
    for name in list(samovar.env):
        if name.startswith(("AWS_", "SSH_")) or name.lower().endswith("_proxy"):
            del samovar.env[name]


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *args):
        pass

    def answer(self, status, body=b"", **headers):
        self.send_response(status)
        for name, value in {"Content_Length": len(body), **headers}.items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body[:len(body) // 2] if self.cut else body)

    def serve(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.seen.append((self.command, self.path, self.headers))
        fault = self.server.fault(self)
        self.cut = fault == "cut"
        self.close_connection |= fault in ("cut", "drop")
        url = urlsplit(self.path)
        path, query = unquote(url.path), dict(parse_qsl(url.query, keep_blank_values=True))
        if isinstance(fault, int):
            self.answer(fault, b"<Error><Code>Injected</Code></Error>")
        elif isinstance(fault, tuple):
            self.answer(fault[0], fault[1], **fault[2])
        elif fault == "drop":
            pass
        elif "list-type" in query:
            self.list_page(path, query)
        elif "uploads" in query or "uploadId" in query:
            self.multipart(path, query, body)
        else:
            self.single(path, body)

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = serve

    def single(self, path, body):
        files = self.server.files
        if self.command == "PUT":
            files[path] = body
            self.answer(200)
        elif path not in files:
            self.answer(404)
        elif self.command == "DELETE":
            del files[path]
            self.answer(204)
        else:
            content = files[path]
            headers = {"ETag": hashlib.md5(content).hexdigest()} if self.server.tags else {}
            start = int(self.headers.get("Range", "bytes=0-")[6:-1])
            if start:
                headers["Content_Range"] = f"bytes {start}-{len(content) - 1}/{len(content)}"
            self.answer(206 if start else 200, content[start:], **headers)

    def list_page(self, bucket, query):
        prefix, names = query["prefix"], set()
        for path in self.server.files:
            if path.startswith(bucket + prefix):
                head, slash, tail = path[len(bucket + prefix):].partition("/")
                names.add(prefix + head + slash + ("" if "delimiter" in query else tail))
        last = bytes.fromhex(query.get("continuation-token", "")).decode()
        left = sorted(name for name in names if name > last)
        spell = quote_plus if self.server.encodes_keys else escape
        page = "<EncodingType>url</EncodingType>" * self.server.encodes_keys + "".join(
            f"<Contents><Key>{spell(name)}</Key><LastModified>2024-01-31T09:30:00.000Z"
            f"</LastModified><Size>{len(self.server.files[bucket + name])}</Size></Contents>"
            if bucket + name in self.server.files
            and not (name.endswith("/") and name != prefix and "delimiter" in query) else
            f"<CommonPrefixes><Prefix>{spell(name)}</Prefix></CommonPrefixes>"
            for name in left[:PAGE_KEYS])
        if len(left) > PAGE_KEYS:
            page += ("<IsTruncated>true</IsTruncated><NextContinuationToken>"
                     f"{left[PAGE_KEYS - 1].encode().hex()}</NextContinuationToken>")
        self.answer(200, f"<ListBucketResult>{page}</ListBucketResult>".encode())

    def multipart(self, path, query, body):
        uploads = self.server.uploads
        if "uploads" in query:
            uploads[path] = {}
            self.answer(200, f"<R><UploadId>{escape(path)}</UploadId></R>".encode())
        elif self.command == "PUT":
            uploads[query["uploadId"]][int(query["partNumber"])] = body
            self.answer(200, ETag='"part"')
        elif query["uploadId"] not in uploads:
            self.answer(404, b"<Error><Code>NoSuchUpload</Code></Error>")
        else:
            parts = uploads.pop(query["uploadId"])
            if self.command == "POST":
                self.server.files[path] = b"".join(parts[n] for n in sorted(parts))
            self.answer(200, b"<CompleteMultipartUploadResult></CompleteMultipartUploadResult>")


class Mock(http.server.ThreadingHTTPServer):
    """`fault(request)` gives None, a status, "drop" (no answer), "cut" (half an answer) or a whole
    (status, body, headers). `identity` is a certificate and its key."""

    def __init__(self, identity=None):
        super().__init__(("127.0.0.1", 0), Handler)
        if identity:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(*identity)
            self.socket = context.wrap_socket(self.socket, server_side=True)
        self.encodes_keys = True
        self.files, self.uploads, self.seen, self.tags = {}, {}, [], True
        self.fault = lambda request: None
        self.host = f"127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), (ConnectionError, ssl.SSLError)):  # a reader may stop
            super().handle_error(request, client_address)


def certificate(folder, name="IP:127.0.0.1"):
    """A self-signed one, and its key."""
    files = folder / "server.crt", folder / "server.key"
    subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt",
                    "ec_paramgen_curve:P-256", "-nodes", "-subj", "/CN=test", "-addext",
                    f"subjectAltName={name}", "-out", files[0], "-keyout", files[1]],
                   check=True, capture_output=True)
    return files


def free_ports(count):
    with contextlib.ExitStack() as stack:
        listeners = [stack.enter_context(socket.create_server(("127.0.0.1", 0)))
                     for _ in range(count)]
        return [listener.getsockname()[1] for listener in listeners]


@contextlib.contextmanager
def running(argv, folder, port, **env):
    log = folder / "server.log"
    with log.open("w") as out, subprocess.Popen(
            argv, cwd=folder, stdout=out, stderr=out, env={**os.environ, **env}) as process:
        try:
            deadline = time.monotonic() + 120
            while True:
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", port)) == 0:
                        break
                assert process.poll() is None and time.monotonic() < deadline, log.read_text()
                time.sleep(0.1)
            yield
        finally:
            process.kill()


@contextlib.contextmanager
def ftp_server(folder):
    """Gives the URL of `folder`, and its port."""
    port, = free_ports(1)
    argv = [sys.executable, "-m", "pyftpdlib", "-i", "127.0.0.1", "-p", str(port), "-w",
            "-d", folder, "-u", "ann", "-P", PASSWORD]
    with running(argv, folder, port):
        yield f"ftp://ann:{quote(PASSWORD, safe='')}@127.0.0.1:{port}", port


@contextlib.contextmanager
def sftp_server(folder, commands=False):
    """The same. It admits the key `folder`/id, and its own is in `folder`/known_hosts."""
    port, = free_ports(1)
    for key in "host", "id":
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / key],
                       check=True)
    (folder / "known_hosts").write_text(f"[127.0.0.1]:{port} {(folder / 'host.pub').read_text()}")
    (folder / "config").write_text(
        f"ListenAddress 127.0.0.1:{port}\nHostKey {folder}/host\nPidFile none\nStrictModes no\n"
        f"AuthorizedKeysFile {folder}/id.pub\nAuthenticationMethods publickey\nUsePAM no\n"
        f"DisableForwarding yes\nSubsystem sftp internal-sftp\n"
        + ("" if commands else f"ForceCommand internal-sftp -d {folder}\n"))
    if os.getuid() == 0:
        os.makedirs("/run/sshd", exist_ok=True)
    with running(["/usr/sbin/sshd", "-D", "-e", "-f", folder / "config"], folder, port):
        yield f"sftp://{getpass.getuser()}@127.0.0.1:{port}{folder}", port


@contextlib.contextmanager
def secure_server(folder, kind):
    """Gives the port of one of secure_servers.py."""
    port, = free_ports(1)
    certificate(folder)
    argv = [sys.executable, ROOT / "tests/support/secure_servers.py", kind, str(port), PASSWORD]
    with running(argv, folder, port):
        yield port


@contextlib.contextmanager
def s3_server(folder):
    """Gives the endpoint of a SeaweedFS that has the bucket `bkt`."""
    script = ROOT / "scripts/servers.sh"
    try:
        url = subprocess.check_output([script, "start", "seaweedfs", folder / "s3"], text=True,
                                      env={**os.environ, "S3_KEY_ID": KEY_ID, "S3_SECRET": SECRET})
        yield f"http://127.0.0.1:{urlsplit(url).port}"
    finally:
        subprocess.call([script, "stop", folder / "s3"])
