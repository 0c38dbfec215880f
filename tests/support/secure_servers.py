"""secure_servers.py KIND PORT PASSWORD serves the current folder to `ann`, on loopback. KIND is
sftp, or a kind of FTP over TLS: explicit, implicit, or clear-data (which leaves files plain)."""

import asyncio
import sys
from pathlib import Path

import asyncssh
from pyftpdlib.authorizers import DummyAuthorizer
from pyftpdlib.handlers import TLS_DTPHandler, TLS_FTPHandler
from pyftpdlib.servers import FTPServer

KIND, PORT, PASSWORD = sys.argv[1], int(sys.argv[2]), sys.argv[3]


class Data(TLS_DTPHandler):
    def readable(self):
        """libcurl starts its handshake before the command, which pyftpdlib takes for a hang-up."""
        return (self.receive or self._initialized) and super().readable()


class Ftp(TLS_FTPHandler):
    dtp_handler = Data
    certfile, keyfile = str(Path("server.crt").resolve()), str(Path("server.key").resolve())
    tls_control_required, tls_data_required = True, KIND != "clear-data"
    authorizer = DummyAuthorizer()

    def handle(self):
        if KIND == "explicit":
            super().handle()
        else:
            self.secure_connection(self.ssl_context)

    def handle_ssl_established(self):
        if KIND != "explicit":
            super().handle()

    def ftp_PROT(self, line):
        if KIND == "clear-data":
            self.respond("534 Not here.")
        else:
            super().ftp_PROT(line)


class Ssh(asyncssh.SSHServer):
    def password_auth_supported(self):
        return True

    def validate_password(self, username, password):
        return (username, password) == ("ann", PASSWORD)


async def serve_sftp():
    key = asyncssh.generate_private_key("ssh-ed25519")
    Path("known_hosts").write_text(f"[127.0.0.1]:{PORT} {key.export_public_key().decode()}")
    await asyncssh.listen("127.0.0.1", PORT, server_factory=Ssh, server_host_keys=[key],
                          sftp_factory=lambda channel: asyncssh.SFTPServer(channel, chroot=b"."))
    await asyncio.Future()


if KIND == "sftp":
    asyncio.run(serve_sftp())
else:
    Ftp.authorizer.add_user("ann", PASSWORD, ".", perm="elradfmw")
    FTPServer(("127.0.0.1", PORT), Ftp).serve_forever()
