"""The warm worker: imports a framework once, then serves each request in a forked child.

It talks over standard input and output only, so it also runs behind `srun` or `docker exec -i`. A frame is
the line `REPROKIT n0 n1 ...`, then n0 bytes of JSON, then blobs of n1, ... bytes. The end of the input, at
any moment, ends the worker and everything that it started.
"""

from __future__ import annotations

import contextlib
import ctypes
import functools
import gc
import importlib.abc
import importlib.util
import json
import os
import resource
import shutil
import signal
import socket
import stat
import subprocess
import sys
import tempfile
import time
import traceback
import types
from collections.abc import Callable, Iterator
from multiprocessing.connection import Connection, Pipe, wait
from typing import Any, BinaryIO, NoReturn

Message = dict[str, Any]
Frame = tuple[Message, list[bytes]]

LOG_TAIL_BYTES = 16_000
POLL_SECONDS = 0.05
LONGEST_COUNTED_POLL_SECONDS = 0.5
PR_SET_PDEATHSIG = 1
# Several workers may share the cores and a GPU.
DEFAULT_ENVIRONMENT = {"OMP_WAIT_POLICY": "passive", "XLA_PYTHON_CLIENT_PREALLOCATE": "false"}
# A graph that an earlier run compiled with other imports would otherwise come from the cache.
NO_GRAPH_CACHES = {"TORCHINDUCTOR_FX_GRAPH_CACHE": "0", "TORCHINDUCTOR_AUTOGRAD_CACHE": "0"}
FORCED_ENVIRONMENT = {
    # Without this, importing Inductor initialises CUDA, and no forked child could use it.
    "PYTORCH_NVML_BASED_CUDA_CHECK": "1",
    "TORCHINDUCTOR_COMPILE_THREADS": "1",
    "TORCH_COMPILE_DEBUG": "0",
}


def read_frame() -> Frame:
    header = sys.stdin.buffer.readline()
    if not header:
        raise SystemExit
    text, *blobs = (sys.stdin.buffer.read(int(size)) for size in header.split()[1:])
    return json.loads(text), blobs


def write_frame(stream: BinaryIO, message: Message, blobs: list[bytes]) -> None:
    parts = [json.dumps(message).encode(), *blobs]
    stream.write(f"\nREPROKIT {' '.join(str(len(part)) for part in parts)}\n".encode())
    # srun holds back a line until it ends.
    stream.writelines([*parts, b"\n"])
    stream.flush()


def tail_of(path: str) -> str:
    with open(path, "rb") as file:
        file.seek(max(0, os.path.getsize(path) - LOG_TAIL_BYTES))
        return file.read().decode(errors="replace")


def wait_unless_abandoned(channels: list[Connection[Any, Any]]) -> bool:
    """Waits a moment for one of the channels. Requests never overlap, so readable input has ended."""
    ready = wait([0, *channels], POLL_SECONDS)
    if 0 in ready:
        raise SystemExit
    return bool(ready)


def waiting(seconds: float) -> Iterator[None]:
    """Yields until the time is up. Time spent suspended does not count: pre-emption is no hang."""
    while seconds > 0:
        start = time.monotonic()
        yield
        seconds -= min(time.monotonic() - start, LONGEST_COUNTED_POLL_SECONDS)


def kill_group(leader: int) -> None:
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(leader, signal.SIGKILL)


def describe_end(code: int) -> Message:
    return {"signal": -code} if code < 0 else {"exit": code}


def describe_exception(error: BaseException) -> Message:
    """Names the innermost cause, since compilers wrap an error differently depending on where it arose."""
    text = "".join(traceback.format_exception(type(error), error, error.__traceback__))
    while True:
        is_wrapper = type(error).__name__ == "LoweringException"
        inner = getattr(error, "inner_exception", error.__context__ if is_wrapper else None)
        if not isinstance(inner, BaseException):
            break
        error = inner
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if os.path.isabs(frame.filename)]
    return {
        "type": type(error).__name__,
        "message": str(error)[:LOG_TAIL_BYTES],
        "function": frames[-1].name if frames else "",
        "traceback": text[-4 * LOG_TAIL_BYTES :],
    }


def serve_requests(engine: Any, channel: Connection[Any, Any]) -> None:
    while True:
        request, blobs = channel.recv()
        try:
            channel.send(engine.serve(request, blobs, channel.send))
        except Exception as error:
            channel.send(({"exception": describe_exception(error)}, []))


def warm_up_and_serve(engine: Any, channel: Connection[Any, Any]) -> None:
    """Takes the engine's steps of warming a child up, until a request comes."""
    with contextlib.suppress(Exception):
        for step in engine.steps_of_child():
            if channel.poll():
                break
            step()
    serve_requests(engine, channel)


def share_bytecode(setup: Message, folder: str) -> str:
    """Returns the statement with which another Python does the same."""
    if not setup["bytecode_folder"]:
        setup["bytecode_folder"] = tempfile.mkdtemp(dir=folder)
    source = f"{setup['bytecode_cache']}\ninstall({setup['bytecode_folder']!r})"
    exec(source, {})
    return f"exec({source!r}, {{}})"


def start_fresh_python(environment: dict[str, str], first: list[str], channel: Connection[Any, Any]) -> None:
    """Becomes a new Python, which runs the `first` statements and serves the channel with a FreshEngine."""
    os.set_inheritable(channel.fileno(), True)
    command = [sys.executable, "-c", globals()["SOURCE"], str(channel.fileno()), *first]
    os.execve(sys.executable, command, environment)


class FreshEngine:
    """Runs the user's statements before anything else, as their job would."""

    @staticmethod
    def serve(request: Message, blobs: list[bytes], stage: Callable[[str], None]) -> Any:
        if not request.get("only_fills_caches"):
            exec(request["fresh"]["python"], {})
            engine = load_engine(request["setup"], request["folder"])
            # If the statements do not get past the caches, the program that is in them is still wrong.
            if cached := request["fresh"]["cached"]:
                frame = engine.serve({**request, **cached}, blobs, stage)
                if frame[0]["wrong"] or cached["source"] == request["source"]:
                    return frame
            return engine.serve(request, blobs, stage)
        # In a fork, so that this process stays fresh.
        if (fork := os.fork()) == 0:
            try:
                load_engine(request["setup"], request["folder"]).serve(request, blobs, lambda _: None)
            finally:
                os._exit(0)
        os.waitpid(fork, 0)
        return {"filled": True}, []


class Child:
    """A fork that serves requests for as long as the engine says that it is fit for another."""

    def __init__(self, serve: Callable[[Any], None], folder: str, replies: BinaryIO, name: str) -> None:
        self.log = os.path.join(folder, f"{name}-{os.getpid()}.log")
        self.channel, theirs = Pipe()
        log = os.open(self.log, os.O_WRONLY | os.O_CREAT | os.O_APPEND | os.O_TRUNC, 0o600)
        self.pid = os.fork()
        if self.pid == 0:
            self.channel.close()
            os.close(replies.fileno())
            self._serve(serve, theirs, log)
        with contextlib.suppress(OSError):
            os.setpgid(self.pid, self.pid)
        theirs.close()
        os.close(log)

    @staticmethod
    def _serve(serve: Callable[[Any], None], channel: Connection[Any, Any], log: int) -> NoReturn:
        try:
            os.setpgid(0, 0)
            ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
            for number in (signal.SIGTERM, signal.SIGHUP):
                signal.signal(number, signal.SIG_DFL)
            os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
            os.dup2(log, 1)
            os.dup2(log, 2)
            serve(channel)
        finally:
            os._exit(1)

    def ask(self, request: Message, blobs: list[bytes]) -> Frame:
        """The engine's reply, or how the child ended; either way with the stage that it had reached."""
        os.truncate(self.log, 0)
        stage = "start"
        reply: Frame = ({"timeout": True}, [])
        try:
            self.channel.send((request, blobs))
            for _ in waiting(request["timeout"]):
                if wait_unless_abandoned([self.channel]):
                    received = self.channel.recv()
                    if not isinstance(received, str):
                        reply = received
                        break
                    stage = received
        except (EOFError, OSError):
            reply = (describe_end(self.stop()), [])
        return {**reply[0], "stage": stage, "log": tail_of(self.log)}, reply[1]

    def stop(self) -> int:
        """Its exit code. One that is already dying keeps the signal that it is dying of."""
        if not self.pid:
            return 0
        kill_group(self.pid)
        status = os.waitpid(self.pid, 0)[1]
        self.pid = 0
        self.channel.close()
        return os.waitstatus_to_exitcode(status)


class ScriptRun:
    """A fresh Python in an empty folder. With a starter, it is launched before there is a script."""

    def __init__(self, starter: list[str], environment: dict[str, str], folder: str) -> None:
        self.environment = environment
        self.home = tempfile.mkdtemp(dir=folder)
        self.log = f"{self.home}.log"
        self.process = self._launch(["-c", *starter]) if starter else None

    def _launch(self, arguments: list[str]) -> subprocess.Popen[bytes]:
        with open(self.log, "wb") as log:
            return subprocess.Popen(
                [sys.executable, *arguments],
                cwd=self.home,
                env=self.environment,
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                preexec_fn=os.setpgrp,
            )

    def start(self, source: str, argument: str) -> None:
        with open(os.path.join(self.home, "repro.py"), "w", encoding="utf-8") as file:
            file.write(source)
        line = f"{argument}\n" if self.process else ""
        self.process = self.process or self._launch(["repro.py", *argument.split()])
        assert self.process.stdin
        with contextlib.suppress(BrokenPipeError), self.process.stdin as pipe:
            pipe.write(line.encode())

    def exit_code(self) -> int | None:
        return self.process.poll() if self.process else None

    def stop(self) -> None:
        if self.process:
            kill_group(self.process.pid)
            self.process.wait()
        shutil.rmtree(self.home, ignore_errors=True)


class Scripts:
    """Runs a script as a user would, once per argument."""

    def __init__(self, prelude: str, environment: dict[str, str], folder: str) -> None:
        self.prelude, self.environment, self.folder = prelude, environment, folder
        self.runs: list[ScriptRun] = []

    def prepare(self, request: Message) -> None:
        self.stop()
        environment = {k: v for k, v in self.environment.items() if k not in request["unset"]}
        for starter in request.get("starters") or [[] for _ in request["runs"]]:
            self.runs.append(ScriptRun(starter and [*starter, self.prelude], environment, self.folder))

    def run(self, request: Message) -> Message:
        if not self.runs or not request.get("starters"):
            self.prepare(request)
        for run, argument in zip(self.runs, request["runs"]):
            run.start(request["source"], argument)
        for _ in waiting(request["timeout"]):
            if all(run.exit_code() is not None for run in self.runs):
                break
            wait_unless_abandoned([])
        ends = []
        for run in self.runs:
            end = {"timeout": True} if (code := run.exit_code()) is None else describe_end(code)
            ends.append({**end, "log": tail_of(run.log)})
        self.stop()
        return {"runs": ends}

    def stop(self) -> None:
        while self.runs:
            self.runs.pop().stop()


class FreshRuns:
    """Serves requests in a Python that has compiled nothing, with the framework's caches switched on."""

    def __init__(self, setup: Message, environment: dict[str, str], folder: str, replies: BinaryIO) -> None:
        self.prelude = setup["prelude"]
        self.details = {"setup": {**setup, "fresh": True}, "folder": folder}
        self.environment, self.folder, self.replies = environment, folder, replies
        self.child: Child | None = None

    def prepare(self, request: Message) -> Child:
        fresh = request["fresh"]
        if not self.child:
            flags = f"{self.environment.get('XLA_FLAGS', '')} {fresh['xla_flag']}".strip()
            environment = {**self.environment, "XLA_FLAGS": flags}
            first = [self.prelude, *(f"import {name}" for name in fresh["modules"])]
            start = functools.partial(start_fresh_python, environment, first)
            self.child = Child(start, self.folder, self.replies, "fresh")
        return self.child

    def run(self, request: Message, blobs: list[bytes]) -> Frame:
        request = {**request, **self.details}
        if cached := request["fresh"]["cached"]:
            reply, _ = self.prepare(request).ask(
                {**request, **cached, "only_fills_caches": True, "judge": False}, blobs
            )
            if "filled" not in reply:
                self.stop()
        frame = self.prepare(request).ask(request, blobs)
        self.stop()
        return frame

    def stop(self) -> None:
        if self.child:
            self.child.stop()
        self.child = None


class SentModules(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    """Makes the files that came with the setup importable."""

    def __init__(self, files: dict[str, str]) -> None:
        self.files = files

    def find_spec(self, name: str, path: Any, target: Any = None) -> Any:
        return importlib.util.spec_from_loader(name, self) if f"{name}.py" in self.files else None

    def exec_module(self, module: types.ModuleType) -> None:
        exec(compile(self.files[f"{module.__name__}.py"], f"<{module.__name__}>", "exec"), module.__dict__)


def load_engine(setup: Message, folder: str) -> Any:
    if not setup["engine"]:
        gc.enable()
        return types.SimpleNamespace(version="")
    for name in setup["imports"]:
        importlib.import_module(name)
    sys.meta_path.insert(0, SentModules(setup["modules"]))
    engine = importlib.import_module(setup["engine"]).Engine(folder)
    engine.warm_up({"imports": setup["imports"], "fresh": "fresh" in setup, **setup["settings"]})
    # A fork that walked over all that is loaded would also copy it.
    gc.freeze()
    gc.enable()
    return engine


def fork_twins(count: int, replies: BinaryIO, cleanup: contextlib.ExitStack) -> None:
    """More workers for the price of one import. Each returns from here, with a socket of its own."""
    for _ in range(count if stat.S_ISSOCK(os.fstat(replies.fileno()).st_mode) else 0):
        ours, theirs = socket.socketpair()
        with ours, theirs:
            if (twin := os.fork()) == 0:
                # The folder and the other twins are the first worker's to clean up.
                cleanup.pop_all()
                ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
                os.dup2(ours.fileno(), 0)
                os.dup2(ours.fileno(), replies.fileno(), inheritable=False)
                return
            cleanup.callback(os.waitpid, twin, 0)
            cleanup.callback(os.kill, twin, signal.SIGTERM)
            with contextlib.suppress(OSError), socket.socket(fileno=os.dup(replies.fileno())) as stream:
                socket.send_fds(stream, [b"\n"], [theirs.fileno()])


def serve(replies: BinaryIO, folder: str, cleanup: contextlib.ExitStack) -> None:
    setup, _ = read_frame()
    setup["prelude"] = share_bytecode(setup, folder)
    script_environment = {**DEFAULT_ENVIRONMENT, **os.environ, **NO_GRAPH_CACHES}
    if setup["imports"]:
        script_environment["PYTHONPATH"] = os.pathsep.join([os.getcwd(), *sys.path[1:]])
    cached_environment = {**DEFAULT_ENVIRONMENT, **os.environ, **setup["environment"], **FORCED_ENVIRONMENT}
    os.environ.update({**cached_environment, **NO_GRAPH_CACHES})
    try:
        engine = load_engine(setup, folder)
    except Exception as error:
        write_frame(replies, {"exception": describe_exception(error)}, [])
        return
    fork_twins(setup["twins"], replies, cleanup)
    write_frame(replies, {"version": engine.version, "bytecode_folder": setup["bytecode_folder"]}, [])

    scripts = Scripts(setup["prelude"], script_environment, folder)
    cleanup.callback(scripts.stop)
    fresh_runs = FreshRuns(setup, cached_environment, folder, replies)
    cleanup.callback(fresh_runs.stop)
    child = child_key = None
    cleanup.callback(lambda: child and child.stop())
    # A twin is seldom needed at once.
    if setup["twins"] and hasattr(engine, "steps_of_child") and engine.steps_of_child():
        child = Child(functools.partial(warm_up_and_serve, engine), folder, replies, "child")
    while True:
        request, blobs = read_frame()
        if request["action"] == "prepare":
            (fresh_runs if "fresh" in request else scripts).prepare(request)
            write_frame(replies, {}, [])
            continue
        if request["action"] == "script":
            write_frame(replies, scripts.run(request), [])
            continue
        # A request that changes the framework for good, or forks, gets a child to itself.
        is_alone = request.get("alone") or "fresh" in request
        if child and (is_alone or request.get("child_key") != child_key):
            child.stop()
            child = None
        if "fresh" in request:
            write_frame(replies, *fresh_runs.run(request, blobs))
            continue
        child = child or Child(functools.partial(serve_requests, engine), folder, replies, "child")
        child_key = request.get("child_key")
        reply, data = child.ask(request, blobs)
        write_frame(replies, reply, data)
        if is_alone or not engine.may_reuse_child(request, reply):
            child.stop()
            child = None


def main() -> None:
    # It would take half of the time of importing a framework. load_engine switches it on again.
    gc.disable()
    if sys.argv[1:]:
        for statement in sys.argv[2:]:
            exec(statement, {})
        serve_requests(FreshEngine, Connection(int(sys.argv[1])))
    # Whatever a library prints must stay out of the replies.
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: sys.exit())
    with contextlib.suppress(SystemExit, ConnectionError), contextlib.ExitStack() as cleanup:
        folder = tempfile.mkdtemp(prefix="reprokit-worker-")
        cleanup.callback(shutil.rmtree, folder, ignore_errors=True)
        try:
            serve(replies, folder, cleanup)
        finally:
            # Cleaning up is not to be cut short.
            for number in (signal.SIGTERM, signal.SIGHUP):
                signal.signal(number, signal.SIG_IGN)
    # Tearing a framework down in order takes a second, and gains nothing.
    os._exit(0)


if __name__ == "__main__":
    main()
