"""The commands for the HTTP service: `reid serve` and `reid tokens …`."""

import enum
import ipaddress
from typing import Annotated

import typer

from ..host.extras import import_extra
from ..io.times import when
from ..server.limits import Limits
from .run import GalleryRun


class Role(enum.StrEnum):
    read = "read"
    admin = "admin"


def serve(
    run: GalleryRun,
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free one.")] = 8000,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    max_upload: Annotated[
        int, typer.Option(min=1, help="In megabytes, of one request.")
    ] = Limits.upload_bytes // 10**6,
) -> None:
    """Serve the HTTP API and the review page. The first start makes two tokens and shows them."""
    for module in ("fastapi", "prometheus_client", "python_multipart", "uvicorn"):
        import_extra(module, "server")
    from ..server import running
    from ..server.app import create_app

    with running.listen(host, port) as listener, run.gallery(create=True) as gallery:
        gallery.refresh()
        app = create_app(gallery, Limits(upload_bytes=max_upload * 10**6))
        address, port = listener.getsockname()[:2]
        if not ipaddress.ip_address(address).is_loopback:
            run.notice("notice: other machines can connect, unencrypted: put a TLS proxy in front")
        url = f"http://{f'[{address}]' if ':' in address else address}:{port}"
        tokens = gallery.tokens.make_first()
        lines = [f"{role} token: {token}" for role, token in tokens.items()]
        lines += [
            "Keep them: they are not shown again."
            if tokens
            else "For a new token, run `reid tokens add NAME`."
        ]
        run.result(
            {"url": url, "tokens": tokens}, "\n".join([*lines, f"Serving {gallery.label} at {url}"])
        )
        running.run(app, listener)


def add(
    run: GalleryRun,
    name: Annotated[str, typer.Argument(help="Who holds it, for the audit log.")],
    role: Annotated[Role, typer.Option(help="Only admin may change anything.")] = Role.read,
) -> None:
    """Make a token, and show it this once."""
    with run.admin(create=True) as admin:
        token = admin.tokens.add(name, role.value)
    run.result({"name": name, "role": role, "token": token}, token)


def list_tokens(run: GalleryRun) -> None:
    """List who holds a token."""
    with run.admin() as admin:
        rows = [[each.name, each.role, when(each.made)] for each in admin.tokens.holders().values()]
    head = ["name", "role", "made"]
    run.result(
        [dict(zip(head, row, strict=True)) for row in rows], f"{len(rows)} token(s)", [head, *rows]
    )


def revoke(run: GalleryRun, name: str) -> None:
    """Running services refuse it within a second."""
    with run.admin() as admin:
        admin.tokens.revoke(name)
    run.result({"revoked": name}, f"Revoked {name}.")


COMMANDS = {"serve": serve, "tokens add": add, "tokens list": list_tokens, "tokens revoke": revoke}
