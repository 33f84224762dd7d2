"""`ethogram serve`."""

import gc
import os
import sys
import threading
from contextlib import suppress
from pathlib import Path

import click

from ethogram.cli.options import FOLDER

_HTTP_OPTIONS = ("host", "port", "names", "origins")


@click.command()
@click.option("--repo", "repos", type=FOLDER, multiple=True, help="A project to serve. Default: the git root above.")
@click.option("--client-roots", is_flag=True, help="Serve the folders that the client has open, if it names any.")
@click.option("--tools", type=click.Choice(["all", "handbook", "tom"]), default="all", help="Serve one half only.")
@click.option("--http", "over_http", is_flag=True, help="Serve Streamable HTTP at /mcp instead of stdio.")
@click.option("--host", default="127.0.0.1", show_default=True, help="Any but loopback needs ETHOGRAM_TOKEN.")
@click.option("--port", type=click.IntRange(0, 65535), default=8765, show_default=True, help="0 takes any free port.")
@click.option("--allow-host", "names", multiple=True, metavar="NAME", help="Another name that clients reach it by.")
@click.option("--allow-origin", "origins", multiple=True, metavar="URL", help="Another Origin that clients may send.")
def serve(
    repos: tuple[Path, ...],
    client_roots: bool,
    tools: str,
    over_http: bool,
    host: str,
    port: int,
    names: tuple[str, ...],
    origins: tuple[str, ...],
) -> None:
    """Serve the MCP tools over stdio or HTTP."""
    from ethogram.projects import Projects

    source_of = click.get_current_context().get_parameter_source
    if not over_http and any(source_of(name) is click.core.ParameterSource.COMMANDLINE for name in _HTTP_OPTIONS):
        raise click.UsageError("--host, --port, --allow-host and --allow-origin go with --http.")
    if client_roots and (over_http or repos):  # over HTTP, any caller could then name any folder
        raise click.UsageError("--client-roots goes with neither --repo nor --http.")
    projects, introduced = Projects(repos) if tools != "tom" else None, threading.Event()
    if projects and not client_roots:
        projects.warm_up(introduced)  # before the SDK's slow import, so that the two overlap
    gc.disable()  # the SDK is half a million objects that live as long as the process
    from ethogram.app import build_server

    server = build_server(projects, lab=tools != "handbook")
    gc.freeze()
    gc.enable()
    server.on_listed = introduced.set
    if projects and client_roots:
        server.adopt_roots = projects.adopt
    if over_http:
        from ethogram import http

        access = http.Access(host, os.environ.get("ETHOGRAM_TOKEN", "").strip(), names, origins)
        listener = access.listen(port)
        address = f"http://{access.name}:{listener.getsockname()[1]}/mcp"
        click.echo(f"Serving {address}" + (" to holders of ETHOGRAM_TOKEN" if access.token else ""), err=True)
        with suppress(KeyboardInterrupt):
            http.run(server, access, listener)
    else:
        try:
            server.run()
        except* BrokenPipeError:
            pass  # the client left while an answer was on its way
    # The client has gone. Freeing a large graph, or waiting for a scan, would only keep the process around.
    with suppress(OSError):
        sys.stderr.flush()
    os._exit(0)
