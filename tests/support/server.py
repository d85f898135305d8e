"""The real MCP client against the real server, called without `await`."""

import os
import sys
from contextlib import contextmanager

from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters


class Connection:
    def __init__(self, portal, client):
        self.portal = portal
        self.client = client

    def tools(self):
        return self.portal.call(self.client.list_tools).tools

    def resource(self, uri):
        return self.portal.call(self.client.read_resource, uri).contents[0].text

    def call(self, tool, *, fails=False, **arguments):
        result = self.portal.call(self.client.call_tool, tool, arguments)
        assert (result.is_error, result.structured_content) == (fails, None), result.content
        return result.content[0].text


@contextmanager
def server(*options, cwd=None, command=None, **client_options):
    program, *arguments = command or [sys.executable, "-m", "onward", "serve", *options]
    started = StdioServerParameters(command=program, args=arguments, env=dict(os.environ), cwd=cwd)
    with (
        start_blocking_portal() as portal,
        portal.wrap_async_context_manager(Client(started, **client_options)) as client,
    ):
        yield Connection(portal, client)
