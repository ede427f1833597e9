"""Running the app."""

import socket
from collections.abc import Callable
from contextlib import closing

import uvicorn

from anyof.errors import InputError
from anyof.project import Project
from anyof.web.access import Access
from anyof.web.app import create_app
from anyof.web.background import Planner, Predictor


def serve(project: Project, host: str, port: int, url: str | None, announce: Callable[[str, Access], None]) -> None:
    """Until interrupted. `announce` gets the address once it is listened on; a port of 0 takes a free one."""
    access, family = Access.of(host, url), socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise InputError(f"Cannot listen on {host}, port {port}: {error.strerror}. Try another --port.") from None
    # Accepted sockets inherit this. Without it a reply's body waits some 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    name = socket.gethostname() if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
    address = access.url or f"http://{name}:{listener.getsockname()[1]}"
    project.store.put("address", address)
    with listener, closing(Predictor(project.folder)) as predictor, Planner(project.folder):
        config = uvicorn.Config(
            create_app(project, access, predictor),
            log_level="warning",
            timeout_keep_alive=60,
            timeout_graceful_shutdown=3,
        )
        announce(address, access)
        uvicorn.Server(config).run([listener])
