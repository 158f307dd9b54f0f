"""Serves the repositories of the current folder over HTTP, with GitLab's rule that a job's own token cannot push.

It prints its port, and ends when its standard input does.
"""

import base64
import http.server
import os
import subprocess
import sys
import threading


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        login = base64.b64decode(self.headers.get("Authorization", "").removeprefix("Basic ")).decode()
        if login == "gitlab-ci-token:job" and "git-receive-pack" in self.path:
            self.answer(403, [], b"")
        elif login not in ("gitlab-ci-token:job", "hiveplan:s3cret"):
            self.answer(401, ['WWW-Authenticate: Basic realm="GitLab"'], b"")
        else:
            path, _, query = self.path.partition("?")
            variables = {
                "GIT_PROJECT_ROOT": os.getcwd(),
                "GIT_HTTP_EXPORT_ALL": "1",
                "REMOTE_USER": "hiveplan",
                "REQUEST_METHOD": self.command,
                "PATH_INFO": path,
                "QUERY_STRING": query,
                "CONTENT_TYPE": self.headers.get("Content-Type", ""),
                "HTTP_CONTENT_ENCODING": self.headers.get("Content-Encoding", ""),
            }
            output = subprocess.run(["git", "http-backend"], input=body, env=os.environ | variables, stdout=subprocess.PIPE).stdout
            head, _, content = output.partition(b"\r\n\r\n")
            self.answer(200, head.decode().split("\r\n"), content)

    do_POST = do_GET

    def answer(self, status: int, headers: list[str], content: bytes) -> None:
        self.send_response_only(status)
        for header in headers:
            self.send_header(*header.split(": ", 1))
        self.end_headers()
        self.wfile.write(content)


server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
threading.Thread(target=server.serve_forever, daemon=True).start()
print(server.server_port, flush=True)
sys.stdin.read()
