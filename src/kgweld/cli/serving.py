"""`serve`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import kgweld
from kgweld.cli.shell import working
from kgweld.server import HOST, PORT, QUERY_GIGABYTES, QUERY_MEGABYTES, QUERY_SECONDS


def serve(
    run: Annotated[Path, Argument(metavar="RUN", help="A folder that fuse wrote.")],
    port: Annotated[int, Option(metavar="N", help="The port. 0 takes any that is free.")] = PORT,
    host: Annotated[
        str, Option(metavar="ADDRESS", help="Where to listen. Any but loopback needs a token.")
    ] = HOST,
    token: Annotated[
        str | None,
        Option(
            metavar="SECRET",
            envvar="KGWELD_TOKEN",
            help="What every request must bring. Made and printed if it is needed and not given.",
        ),
    ] = None,
    allow_origin: Annotated[
        list[str] | None,
        Option(metavar="URL", help="Let this web page in, such as OpenRefine's http://127.0.0.1:3333."),
    ] = None,
    model: Annotated[
        Path | None, Option(metavar="MODEL", help="The model for predicted facts, instead of RUN/model.")
    ] = None,
    query_seconds: Annotated[
        float, Option(metavar="N", help="Limit on a SPARQL query's time.")
    ] = QUERY_SECONDS,
    query_gigabytes: Annotated[
        float, Option(metavar="N", help="Limit on a SPARQL query's memory.")
    ] = QUERY_GIGABYTES,
    query_megabytes: Annotated[
        float, Option(metavar="N", help="Limit on the size of its answer.")
    ] = QUERY_MEGABYTES,
) -> None:
    """Browse and review a run, and serve it over HTTP.

    Example: kgweld serve out
    """
    with working():
        server = kgweld.serve(
            run,
            port,
            host=host,
            token=token,
            allow_origin=allow_origin or (),
            model=model,
            query_seconds=query_seconds,
            query_gigabytes=query_gigabytes,
            query_megabytes=query_megabytes,
            wait=False,
        )
    # After the block above, so that its progress bars are gone.
    print(server.summary(), flush=True)
    with working():
        server.wait()
