"""The API, called in this process."""

from urllib.parse import urlencode

from django.test import Client

from apps.accounts.tokens import issue_token

BOUNDARY = "test-boundary"


class Api:
    def __init__(self, secret=None):
        self.client = Client(headers={"Authorization": f"Bearer {secret}"} if secret else {})

    @classmethod
    def with_role(cls, role, owner=None):
        return cls(issue_token(f"{role}-token", role, owner)[1])

    def get(self, path, **query):
        return self.client.get(f"/api/v1/{path}", query)

    def post(self, path, body, **options):
        return self.client.post(f"/api/v1/{path}", body, content_type="application/json", **options)

    def patch(self, path, body):
        return self.client.patch(f"/api/v1/{path}", body, content_type="application/json")

    def delete(self, path):
        return self.client.delete(f"/api/v1/{path}")

    def page(self, path, **query):
        return self.client.get(path, query)

    def upload(self, files, **fields):
        """`files` maps paths to their content. Django's own encoder would drop the folders."""
        body = b""
        for path, content in files.items():
            head = f'--{BOUNDARY}\r\nContent-Disposition: form-data; name="file"; filename="{path}"\r\n\r\n'
            body += head.encode() + (content.encode() if isinstance(content, str) else content) + b"\r\n"
        return self.client.post(
            f"/api/v1/uploads/?{urlencode(fields, doseq=True)}",
            body + f"--{BOUNDARY}--\r\n".encode(),
            content_type=f"multipart/form-data; boundary={BOUNDARY}",
        )

    def add_runs(self, files, experiment="study", **fields):
        reply = self.upload(files, experiment=experiment, **fields)
        assert reply.status_code == 201, reply.content
        return reply.json()["runs"]

    def add_run(self, log, **fields):
        (run,) = self.add_runs({"run.txt": log}, **fields)
        return run
