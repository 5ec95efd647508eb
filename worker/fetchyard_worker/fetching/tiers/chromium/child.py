"""The browser process. It reads orders from its standard input, and ends when that closes with its worker."""

import asyncio
import os
import queue
import sys
import threading
import traceback
from concurrent.futures import ThreadPoolExecutor
from typing import NoReturn

from fetchyard.failures import FetchyardError
from fetchyard.settings import load_from_parent
from fetchyard_worker.cores import unpin_child
from fetchyard_worker.fetching.tiers.chromium.cleanup import end_family
from fetchyard_worker.fetching.tiers.chromium.messages import Failure, Message, Order
from fetchyard_worker.net.guard_proxy import GuardProxy
from fetchyard_worker.net.proxies import Proxies

_DIALING_THREADS = 64
_QUIET_LIBRARIES = {
    "CRAWL4AI_NO_CLOUD_NOTICE": "1",
    "PYTHON_DOTENV_DISABLED": "1",
}


class _BrowserServer:
    def __init__(self, folder: str, user_agent: str) -> None:
        self._folder = folder
        # Only messages may reach the worker, whatever a library prints.
        self._to_worker = os.fdopen(os.dup(1), "wb")
        os.dup2(2, 1)
        self._lines: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        # A thread, so that the worker's death is noticed even during a slow import or a stuck event loop.
        threading.Thread(target=self._listen, daemon=True).start()
        settings = load_from_parent(self._lines.get())
        os.environ.update(_QUIET_LIBRARIES)
        from fetchyard_worker.fetching.tiers.chromium.renderer import Renderer

        self._renderer = Renderer(settings, user_agent)
        self._answers: dict[int, asyncio.Queue[bool]] = {}

    def run(self) -> NoReturn:
        try:
            asyncio.run(self._serve())
        except Exception:
            traceback.print_exc()
        self._exit()

    async def _serve(self) -> None:
        asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(_DIALING_THREADS))
        async with GuardProxy(None, Proxies({}), 0).listening() as refusing_proxy, asyncio.TaskGroup() as tasks:
            try:
                self._say(Message(ready=await self._renderer.start(refusing_proxy, self._exit)))
            except FetchyardError as error:
                self._say(Message(failure=Failure.of(error)))
                self._exit()
            own_thread = ThreadPoolExecutor(1)
            while line := await asyncio.wrap_future(own_thread.submit(self._lines.get)):
                message = Message.model_validate_json(line)
                if message.order:
                    tasks.create_task(self._render(message.id, message.order))
                elif message.id in self._answers:
                    self._answers[message.id].put_nowait(bool(message.proceed))

    async def _render(self, id: int, order: Order) -> None:
        answers = self._answers[id] = asyncio.Queue()

        def say(message: Message) -> None:
            message.id, message.cookies = id, order.cookies
            self._say(message)

        async def may_go_to(url: str) -> bool:
            say(Message(leads_to=url))
            return await answers.get()

        try:
            say(Message(rendering=await self._renderer.render(str(id), order, may_go_to)))
        except FetchyardError as error:
            say(Message(failure=Failure.of(error)))
        except Exception as error:
            cause = f"The browser failed on this page ({type(error).__name__})."
            failure = Failure(code="no_content", cause=cause, cure="Try again.", blame="tier", transient=True)
            say(Message(failure=failure))
        finally:
            del self._answers[id]

    def _say(self, message: Message) -> None:
        try:
            self._to_worker.write(message.line())
            self._to_worker.flush()
        except OSError:
            self._exit()

    def _listen(self) -> None:
        for line in sys.stdin.buffer:
            self._lines.put(line)
        self._exit()

    def _exit(self) -> NoReturn:
        end_family(os.getpid(), self._folder)
        os._exit(0)


if __name__ == "__main__":
    unpin_child()
    _BrowserServer(*sys.argv[1:]).run()
