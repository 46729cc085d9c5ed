"""A throwaway nginx on loopback, with a throwaway certificate."""

import re
import shutil
import ssl
import subprocess

import httpx

from tests.harness.processes import ROOT
from tests.harness.programs import free_port, is_listening, wait_until

HOST = "weather.example.org"  # Only ever a header: every connection is to loopback.
BEHIND_IT = {"PUBLIC_URL": f"https://{HOST}", "TRUSTED_PROXIES": "127.0.0.1"}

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
    """Runs the manual's block, with only its nodes, its ports and its files' paths changed."""

    def __init__(self, folder, *backend_ports):
        self.folder, self.port = folder, free_port()
        self.certificate = folder / "certificate.pem"
        self._make_certificate()
        manual = (ROOT / "docs/deployment.md").read_text()
        (block,) = re.findall(r"```nginx\n(.*?)```", manual, re.DOTALL)
        for pattern, replacement in {
            r"listen 443\b": f"listen 127.0.0.1:{self.port}",
            r"server 127\.0\.0\.1:8000\b([^;]*;)": "".join(
                rf"server 127.0.0.1:{port}\1" for port in backend_ports
            ),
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

    def client(self, **options):
        trust = ssl.create_default_context(cafile=self.certificate)
        return httpx.Client(
            base_url=f"https://127.0.0.1:{self.port}",
            headers={"Host": HOST},
            transport=httpx.HTTPTransport(verify=trust, **options),
            timeout=30,
            trust_env=False,
        )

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
