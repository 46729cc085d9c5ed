"""A throwaway nginx on loopback, with a throwaway certificate."""

import re
import shutil
import subprocess

from tests.harness.programs import free_port, is_listening, wait_until

# The server block inherits these logs, as it would inherit those of Debian's nginx.conf.
CONFIGURATION = """
daemon off;
master_process off;
pid nginx.pid;
error_log error.log info;
events {{}}
http {{
    access_log access.log;
    client_body_temp_path body;
    proxy_temp_path proxy;
    fastcgi_temp_path fastcgi;
    scgi_temp_path scgi;
    uwsgi_temp_path uwsgi;
    {block}
}}
"""


def nginx_program():
    # Debian keeps it off an ordinary user's PATH.
    return shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")


class Nginx:
    """Runs a server block, with only its ports and its files' paths changed."""

    def __init__(self, block, folder, backend_port):
        self.folder, self.port = folder, free_port()
        self.certificate = folder / "certificate.pem"
        self._make_certificate()
        for pattern, replacement in {
            r"listen 443\b": f"listen 127.0.0.1:{self.port}",
            r"127\.0\.0\.1:8000\b": f"127.0.0.1:{backend_port}",
            r"ssl_certificate [^;]+": "ssl_certificate certificate.pem",
            r"ssl_certificate_key [^;]+": "ssl_certificate_key key.pem",
        }.items():
            block, count = re.subn(pattern, replacement, block)
            assert count, f"the block has no {pattern}"
        block = block.replace("/var/log/nginx/", "")
        (folder / "nginx.conf").write_text(CONFIGURATION.format(block=block))
        command = [nginx_program(), "-p", folder, "-c", folder / "nginx.conf"]
        self.process = subprocess.Popen(command)
        wait_until(lambda: self.process.poll() is not None or is_listening(self.port))
        assert self.process.poll() is None, self.logs

    @property
    def logs(self):
        return "".join(log.read_text() for log in self.folder.glob("*.log"))

    def close(self):
        self.process.terminate()
        self.process.wait()

    def _make_certificate(self):
        subprocess.run(
            [
                *("openssl", "req", "-x509", "-nodes", "-days", "1", "-subj", "/CN=throwaway"),
                *("-newkey", "rsa:2048", "-addext", "subjectAltName=IP:127.0.0.1"),
                *("-keyout", self.folder / "key.pem", "-out", self.certificate),
            ],
            capture_output=True,
            check=True,
        )
