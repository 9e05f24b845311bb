"""Ending a run's plug-in processes on the workers once its driver has gone, even by a kill."""

import asyncio
import pickle

from distributed import Scheduler, SchedulerPlugin

from gridrun.grid.sandbox import Sandbox


class CloseSandbox(SchedulerPlugin):
    def __init__(self, client: str, sandbox: Sandbox) -> None:
        self.name, self.client, self.sandbox = f"gridrun-{client}", client, sandbox

    def remove_client(self, scheduler: Scheduler, client: str) -> None:
        if client == self.client:
            scheduler.remove_plugin(self.name)
            message = {"op": "run", "function": pickle.dumps(self.sandbox.close)}
            self.sending = asyncio.create_task(scheduler.broadcast(msg=message, on_error="ignore"))
