"""The workbench and the protocols, over HTTP. FastAPI is imported only when a run is served."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from kgweld.extras import require

if TYPE_CHECKING:
    from kgweld.server.running import Server

HOST, PORT = "127.0.0.1", 8765
QUERY_SECONDS, QUERY_GIGABYTES, QUERY_MEGABYTES = 30.0, 2.0, 50.0


def serve(
    run: str | PathLike[str],
    port: int = PORT,
    *,
    host: str = HOST,
    token: str | None = None,
    allow_origin: Sequence[str] | str = (),
    model: str | PathLike[str] | None = None,
    query_seconds: float = QUERY_SECONDS,
    query_gigabytes: float = QUERY_GIGABYTES,
    query_megabytes: float = QUERY_MEGABYTES,
    wait: bool = True,
) -> "Server":
    """Serve a run folder: the workbench at `/`, with `/sparql`, `/reconcile` and `/api`.

    Args:
        port: 0 takes any that is free.
        host: the address to listen on. Any but loopback needs a token, and one is made if none is given.
        token: the secret that every request must bring.
        allow_origin: web pages that may use the server, such as OpenRefine's `http://127.0.0.1:3333`.
        model: a model folder to predict facts with. By default `model` in the run folder, if it is there.
        query_seconds, query_gigabytes, query_megabytes: a SPARQL query's time, memory and size of answer.
        wait: print the address, and serve until Ctrl-C. Otherwise return at once, and serve until `close()`.
    """
    require("serve", "The workbench")
    from kgweld.api.workbench import Workbench
    from kgweld.run.query.endpoint.pool import Limits
    from kgweld.server.guards import Access
    from kgweld.server.running import Server, listen

    limits = Limits(query_seconds, query_gigabytes, query_megabytes)
    socket = listen(host, port)
    try:
        access = Access.at(socket.getsockname()[0], token, allow_origin)
        server = Server(Workbench(Path(run), limits, None if model is None else Path(model)), access, socket)
    except BaseException:
        socket.close()
        raise
    if wait:
        print(server.summary(), flush=True)
        server.wait()
    return server
